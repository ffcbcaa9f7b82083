# ConvNeXt Tiny, trained on ImageNet.
name: convnext_tiny.fb_in1k
lr_factor: 0.1
cuts: {top: stages.2}
depths: [stages.0, stages.1, stages.2, features]
