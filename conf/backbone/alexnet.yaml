# AlexNet from torchvision, trained on ImageNet.
name: alexnet.IMAGENET1K_V1
lr_factor: 0.03
library: torchvision
size: 227
cuts: {top: features.9, features: features.12, fc6: classifier.2, fc7: classifier.5, pool: classifier.5}
depths: [features.2, features.5, features.9, features]
