# @package _global_
# All-transfer learning: every layer, the output layer too, tuned towards a repelled vector for each class.
optimizer: {lr: 3e-5}
strategy:
  stages:
    - kind: relate
      repulsion: true
    - kind: train
      frozen: input
      output: logits
      head: nearest
      loss: squared_error
      batch_norm: frozen  # batch statistics would move the outputs from where the vectors were estimated
