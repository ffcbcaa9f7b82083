# @package _global_
# The ATDL paper's baseline [6]: a new output layer, and every layer tuned.
strategy:
  stages:
    - kind: train
      frozen: input
      output: pool
      loss: squared_error
      lr_factors:
        pool: ${backbone.lr_factor}
