# VGG-19, trained on ImageNet.
name: vgg19.tv_in1k
lr_factor: 0.03
cuts: {top: features.27, fc6: pre_logits.act1, fc7: pre_logits.act2}
depths: [features.9, features.18, features.27, features]
