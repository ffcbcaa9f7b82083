# @package _global_
# The AAV paper's feature extraction: a one-against-one SVM on the 1,000 ImageNet logits.
strategy:
  stages:
    - kind: estimator
      layer: logits
      estimator: sklearn.svm.SVC
      parameters: {kernel: linear, C: 1.0}
