# Trains a source model for the tables. docs/papers/atdl.md gives each table's network.
settings: >-
  dataset=folder backbone=sda cv=holdout model=refit epochs=1000
  optimizer=sgd tune.optimizer.lr=0.001,0.005,0.01,0.05 tune.optimizer.momentum=0.7,0.99 tune.batch_size=10,100
grids: [strategy=atdl_source]
tables:
  source:
    title: The source model on its own task
    columns: {training ACC: folds.train_accuracy, ACC: sample.accuracy}
