# DenseNet-201, trained on ImageNet.
name: densenet201.tv_in1k
lr_factor: 0.1
cuts: {top: features.transition3}
depths: [features.transition1, features.transition2, features.transition3, features]
