# @package _global_
# The ATDL paper's baseline [11]: a linear SVM on the frozen layers.
strategy:
  stages:
    - kind: estimator
      layer: pool
      estimator: sklearn.svm.SVC
      parameters: {kernel: linear, C: 1.0}
