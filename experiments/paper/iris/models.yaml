# AlexNet and VGG-16, each with its own softmax and with an SVM on its tuned FC6.
source: the paper on iris tumours with AlexNet, VGG-16 and an SVM
settings: >-
  dataset=iris cv=holdout cv.test_share=0.4 augment.angles=[15,30,65] optimizer=sgd optimizer.lr=1e-3
as_published: protocol=published
grids:
  - backbone=alexnet strategy=iris_softmax epochs=150 batch_size=60
  - backbone=vgg16 strategy=iris_softmax epochs=250 batch_size=65 strategy.reinitialise=features
  - backbone=alexnet strategy=iris_svm epochs=50 batch_size=60
  - backbone=vgg16 strategy=iris_svm epochs=70 batch_size=65 strategy.reinitialise=features
rank: {score: accuracy}

tables:
  models:
    title: The four models
    columns:
      training accuracy: folds.train_accuracy
      test accuracy: sample.accuracy
      sensitivity: sample.recall
      specificity: sample.specificity
      final MSE: folds.curve.-1.mse
      training seconds: summary.seconds.from_empty_cache
    note: MSE is that of the network's softmax on the training side, in the SVM's rows too.
  classes:
    title: Test accuracy for each class
    columns: {accuracy: classes.recall}

figures:
  learning_curves: {kind: training_curves, title: "Figures 3 and 4: learning curves"}
  confusion: {kind: confusion, title: Confusion matrices}

# The text gives 94.13% and 96.27% as the SVMs' training accuracies, and contradicts itself on their
# test accuracies, so none is recorded.
published:
  - run: backbone=alexnet strategy=iris_softmax
    where: text on Tables 1 and 2; "approximately 2 hours"
    values: {training accuracy: 0.94, test accuracy: 0.935, final MSE: 0.097, training seconds: 7200}
  - run: backbone=vgg16 strategy=iris_softmax
    where: text on Tables 1 and 2; "3.5 hours"
    values: {training accuracy: 0.959, test accuracy: 0.956, final MSE: 0.035, training seconds: 12600}
  - run: backbone=alexnet strategy=iris_svm
    where: text on Table 1
    values: {training accuracy: 0.9413, final MSE: 0.076}
  - run: backbone=vgg16 strategy=iris_svm
    where: text on Table 1
    values: {training accuracy: 0.9627, final MSE: 0.0175}
