# VGG-19 as TFe and TFt with Adam, against the earlier baseline: TFe with RMSprop.
grids:
  - backbone=vgg19 strategy=tfe,tft optimizer=adam
  - backbone=vgg19 strategy=tfe optimizer=rmsprop
tables:
  table3: {title: "Table 3: test scores against the baseline"}
