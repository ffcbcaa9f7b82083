# What the ATDL paper's tables share. Its settings and columns are those of the sepsis images, in Tables 3 to 5.
source: Improvement in Classification Performance Based on Target Vector Modification for All-Transfer Deep Learning
settings: >-
  dataset=folder backbone=sda cv.folds=10 epochs=200
  optimizer=sgd tune.optimizer.lr=0.001,0.005,0.01,0.05 tune.optimizer.momentum=0.7,0.99 tune.batch_size=10,100
rank: {score: accuracy}
columns:
  PPV: sample.precision
  NPV: sample.npv
  MCC: sample.mcc
  F1: sample.f1
  ACC: sample.accuracy
  d before: folds.relations.distance.before
  d after: folds.relations.distance.after
