# @package _global_
# The RK-net paper's classifier: every layer tuned by plain SGD at 0.1.
defaults:
  - override /optimizer: sgd
optimizer: {lr: 0.1, momentum: 0}
strategy:
  stages:
    - kind: train
      frozen: input
      output: pool
