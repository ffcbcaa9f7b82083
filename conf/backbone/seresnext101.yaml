# SE-ResNeXt-101 (32x4d), trained on ImageNet.
name: legacy_seresnext101_32x4d.in1k
lr_factor: 0.1
cuts: {top: layer3}
depths: [layer1, layer2, layer3, features]
