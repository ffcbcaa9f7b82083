# @package _global_
# The T2D paper's baseline: every layer trained from random weights, with tfe's head.
optimizer: {lr: 1e-5, momentum: 0}
strategy:
  stages:
    - kind: train
      frozen: input
      reinitialise: input
      output: features
      dropout: 0.5
