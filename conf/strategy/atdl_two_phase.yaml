# @package _global_
# The ATDL paper's baseline [12]: a new output layer alone at a tenth of the rate, and then every layer.
strategy:
  stages:
    - kind: train
      frozen: pool
      output: pool
      of_epochs: [0, 0.05]
      lr_factors: {head: 0.1}
      loss: squared_error
    - kind: train
      frozen: input
      output: pool
      of_epochs: [0.05, 1]
      loss: squared_error
      lr_factors:
        pool: ${backbone.lr_factor}
