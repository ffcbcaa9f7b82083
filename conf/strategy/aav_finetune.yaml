# @package _global_
# The AAV paper's fine-tuning: a frozen network, dropout, and a new last layer.
defaults:
  - override /optimizer: sgd
epochs: 20
batch_size: 16
optimizer: {lr: 1e-4, momentum: 0.9}
strategy:
  stages:
    - kind: train
      frozen: pool
      output: pool
      dropout: 0.4
