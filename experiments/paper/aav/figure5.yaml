# Training and held-out curves, at every third step, for three window lengths at -175 mV.
grids:
  - dataset.where=voltage=-175 dataset.window=1,2,4 dataset.picture=transformed
tables:
  ends:
    title: Where the curves of Figure 5 end
    columns:
      steps: folds.curve.-1.step
      training loss: folds.curve.-1.loss
      held-out loss: folds.curve.-1.held_out_loss
      training accuracy: folds.train_accuracy
      held-out accuracy: folds.metrics.accuracy
figures:
  figure5: {kind: training_curves, title: "Figure 5: accuracy and loss in training"}
