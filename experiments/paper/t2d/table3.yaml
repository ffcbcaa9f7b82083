# VGG-19 as TFe and TFt with Adam, against the earlier baseline: TFe with RMSprop.
grids:
  - backbone=vgg19 strategy=tfe,tft optimizer=adam
  - backbone=vgg19 strategy=tfe optimizer=rmsprop
tables:
  table3: {title: "Test scores against the baseline (Table 3 of the paper)"}
