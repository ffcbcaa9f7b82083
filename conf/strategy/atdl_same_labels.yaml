# @package _global_
# The ATDL paper's baseline [14]: every layer kept and tuned, from a source with the same classes.
strategy:
  stages:
    - kind: train
      frozen: input
      output: logits
      head: none
      loss: squared_error
      lr_factors:
        logits: ${backbone.lr_factor}
