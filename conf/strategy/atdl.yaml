# @package _global_
# All-transfer learning: every layer, the output layer too, tuned towards a repelled vector for each class.
strategy:
  stages:
    - kind: relate
      repulsion: true
    - kind: train
      frozen: input
      output: logits
      head: nearest
      loss: squared_error
      lr_factors:
        logits: ${backbone.lr_factor}
