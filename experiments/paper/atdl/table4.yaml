# Sepsis from gel images, with a convolutional network.
settings: >-
  dataset=folder backbone=cnn cv.folds=10 epochs=200
  optimizer=sgd tune.optimizer.lr=0.001,0.005,0.01,0.05 tune.optimizer.momentum=0.7,0.99 tune.batch_size=10,100
needs:
  backbone.weights: >-
    the run of a CNN source on the protocols' gels, from
    tlrun paper=atdl/source dataset.path=FOLDER epochs=200 backbone=cnn backbone.size=48
grids: ["strategy=atdl_plain,atdl_full,atdl"]
tables:
  table4:
    title: "Table 4: sepsis classification with a CNN"
    note: The text does not give the paper's CNN, so ours is another.
published:
  - {run: strategy=atdl_plain, where: Table 4, values: {PPV: 0.878, NPV: 0.985, MCC: 0.885, F1: 0.921, ACC: 0.949}}
  - {run: strategy=atdl_full, where: Table 4, values: {PPV: 0.963, NPV: 0.944, MCC: 0.879, F1: 0.912, ACC: 0.949}}
  - {run: strategy=atdl, where: Table 4, values: {PPV: 0.966, NPV: 0.971, MCC: 0.923, F1: 0.949, ACC: 0.969}}
