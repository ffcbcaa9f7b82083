# @package _global_
# A linear support vector machine on one frozen layer.
strategy:
  stages:
    - kind: estimator
      layer: pool
      estimator: sklearn.svm.SVC
      parameters: {kernel: linear, C: 1.0, class_weight: balanced}
