# @package _global_
# The ATDL paper's L-SVM: a linear SVM on the pixels' principal components.
strategy:
  stages:
    - kind: estimator
      layer: input
      components: 188
      estimator: sklearn.svm.SVC
      parameters: {kernel: linear, C: 1.0}
