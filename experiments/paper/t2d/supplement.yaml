# The supplement's ConvNeXt Tiny and Large, beside the best model of Table 1.
grids:
  - backbone=convnext_tiny,convnext_large strategy=tfe,tft,scratch
  - backbone=seresnext101 strategy=tfe
tables:
  scores: {title: "Supplement: test scores of the ConvNeXt models"}
  cost:
    title: "Supplement: frozen and trained layers, and running time"
    columns:
      frozen layers: summary.size.frozen_layers
      trained layers: summary.size.trained_layers
      seconds: summary.seconds.from_empty_cache
      speed-up over ConvNeXt Large: speedup backbone=convnext_large
    note: Times are from an empty cache.
