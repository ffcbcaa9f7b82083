# @package _global_
# The T2D paper's feature extraction: frozen base, flatten, dropout, one dense layer.
optimizer: {lr: 1e-5, momentum: 0}
strategy:
  stages:
    - kind: train
      frozen: features
      output: features
      dropout: 0.5
