# SE-ResNet-152, trained on ImageNet.
name: legacy_seresnet152.in1k
lr_factor: 0.1
cuts: {top: layer3}
depths: [layer1, layer2, layer3, features]
