# Stochastic gradient descent with momentum.
name: sgd
lr: 1e-2
momentum: 0.9
weight_decay: 0
