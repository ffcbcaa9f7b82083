# Seven networks, each as TFe, as TFt and from scratch.
grids:
  - backbone=vgg19,densenet201,inceptionv3,resnet50v2,resnet101v2,seresnet152,seresnext101 strategy=tfe,tft,scratch
tables:
  table1:
    title: "Test scores of each network and strategy (Table 1 of the paper)"
    note: For TFt the text gives an ACC from 0.864 to 0.916, and from scratch from 0.468 to 0.590.
  training:
    title: The training accuracies of Figure 3, and the ratios of Figure 6
    columns:
      training ACC: folds.train_accuracy
      seconds: summary.seconds.from_empty_cache
      speed-up over scratch: speedup strategy=scratch
    note: Times are from an empty cache.
