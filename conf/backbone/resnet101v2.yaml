# ResNet-101 with pre-activation, trained on ImageNet.
name: resnetv2_101.a1h_in1k
lr_factor: 0.3
cuts: {top: stages.2}
depths: [stages.0, stages.1, stages.2, features]
