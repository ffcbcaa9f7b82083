# @package _global_
# The ATDL paper's K-SVM: a Gaussian SVM on the pixels' principal components.
strategy:
  stages:
    - kind: estimator
      layer: input
      components: 188
      estimator: sklearn.svm.SVC
      parameters: {kernel: rbf, gamma: scale, C: 1.0}
