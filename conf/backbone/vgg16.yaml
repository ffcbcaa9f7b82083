# VGG-16, trained on ImageNet.
name: vgg16.tv_in1k
lr_factor: 0.03
cuts: {top: features.23, fc6: pre_logits.act1, fc7: pre_logits.act2}
depths: [features.9, features.16, features.23, features]
