# @package _global_
# The ATDL paper's baseline [8]: frozen layers, then a new adaptation layer and a new output layer.
strategy:
  stages:
    - kind: train
      frozen: pool
      output: pool
      hidden: 100
      loss: squared_error
