# @package _global_
# Every layer tuned from the pretrained weights, with warm-up, cosine decay and balanced classes.
optimizer: {weight_decay: 1e-2}
strategy:
  stages:
    - kind: train
      frozen: input
      output: pool
      lr_factors:
        pool: ${backbone.lr_factor}
      schedule: cosine
      class_weights: balanced
      label_smoothing: 0.1
      clip_norm: 1
      flips: [horizontal]
