# ResNet-101, trained on ImageNet.
name: resnet101.tv_in1k
lr_factor: 0.1
cuts: {top: layer3}
depths: [layer1, layer2, layer3, features]
