# @package _global_
# The iris paper's network, and then a support vector machine on its tuned FC6.
optimizer: {lr: 1e-3}
strategy:
  stages:
    - kind: train
      frozen: features
      output: pool
      lr_factors: {head: 10}
    - kind: estimator
      layer: dense
      estimator: sklearn.svm.SVC
      parameters: {kernel: linear, C: 1.0}
