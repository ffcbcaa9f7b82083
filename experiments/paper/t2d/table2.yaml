# SE-ResNeXt-101 as TFe and as TFt, with each of three optimizers.
grids:
  - backbone=seresnext101 strategy=tfe,tft optimizer=adam,rmsprop,sgd
tables:
  table2: {title: "Test scores by optimizer (Table 2 of the paper)"}
