# @package _global_
# A head that learns where to look in the frozen features: for small findings in large images.
epochs: 15
optimizer: {lr: 1e-3, weight_decay: 0.05}
strategy:
  stages:
    - kind: train
      frozen: features
      output: features
      head: attention
      dropout: 0.3
      lr_factors: {attention: 4}
      schedule: cosine
      class_weights: balanced
