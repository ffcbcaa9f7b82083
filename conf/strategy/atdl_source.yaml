# @package _global_
# A source model as in the ATDL paper: random weights, layer-wise pretraining of an sda, then squared error.
strategy:
  stages:
    - kind: denoise
      of_epochs: [0, 0.2]
      optimizer: {name: adam, lr: 1e-2}
    - kind: train
      frozen: input
      output: pool
      loss: squared_error
