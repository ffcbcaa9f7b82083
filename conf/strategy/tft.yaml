# @package _global_
# The T2D paper's fine-tuning: frozen bottom, with the top layers and tfe's head trained.
optimizer: {lr: 1e-5, momentum: 0}
strategy:
  stages:
    - kind: train
      frozen: top
      output: features
      dropout: 0.5
