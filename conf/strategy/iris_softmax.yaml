# @package _global_
# The iris paper's network: frozen convolutions, tuned dense layers, and a new last one at ten times their rate.
optimizer: {lr: 1e-3}
strategy:
  stages:
    - kind: train
      frozen: features
      output: pool
      lr_factors: {head: 10}
