# ResNet-101 on all slices, on RK-net's, on listed ones and on masked ones: Table 1, and Figures 4 and 5.
source: >-
  Unsupervised Learning Composite Network to Reduce Training Cost of Deep Learning Model for Colorectal Cancer Diagnosis
settings: >-
  dataset=rknet backbone=resnet101 strategy=rknet_finetune cv=holdout cv.test_share=0.1667 curves.every=10
grids:
  - selection=all,rknet,list,masks
rank: {score: accuracy, level: group}

tables:
  table1:
    title: "Table 1: scores by patient"
    columns:
      TPR: group.recall
      specificity: group.specificity
      FPR: group.fpr
      FNR: group.fnr
      accuracy: group.accuracy
    note: >-
      The paper calls rknet RM, list SM and masks AM. Its FNR of 0.0100 for SM contradicts its TPR of 0.9000.
  times:
    title: "Figure 4: the time for processing and for training"
    columns:
      slices dropped: summary.selection.dropped
      processing seconds: summary.seconds.selection_from_empty_cache
      training seconds: summary.seconds.training
      as fast as all slices: speedup selection=all
      as fast as listed slices: speedup selection=list
    note: >-
      Processing is counted from an empty cache, without the time that people spent on lists and masks. The ratios
      are of processing, training and prediction together. The paper reports training twice as fast with RK-net as
      with lists or masks.
  ends:
    title: Where the curves of Figure 5 end
    columns:
      steps: folds.curve.-1.step
      training loss: folds.curve.-1.loss
      training accuracy: folds.train_accuracy
    note: >-
      The paper reports a loss of 0.15 after 400 steps with RK-net, an accuracy over 0.9 after 500 steps with RK-net
      and with lists, and with masks a loss of 0.6 to 0.8 and an accuracy of 0.6 throughout.

figures:
  figure4: {kind: times, title: "Figure 4: time"}
  figure5: {kind: training_curves, title: "Figure 5: loss and accuracy by step"}

published:
  - run: selection=rknet
    where: Table 1, RM
    values: {TPR: 0.9333, specificity: 0.9667, FPR: 0.0333, FNR: 0.0667, accuracy: 0.9500}
  - run: selection=list
    where: Table 1, SM
    values: {TPR: 0.9000, specificity: 0.9667, FPR: 0.0333, FNR: 0.0100, accuracy: 0.9333}
  - run: selection=masks
    where: Table 1, AM
    values: {TPR: 0.6667, specificity: 0.7667, FPR: 0.2333, FNR: 0.3333, accuracy: 0.7167}
