# MobileNetV2, trained on ImageNet.
name: mobilenetv2_100.ra_in1k
lr_factor: 0.3
cuts: {top: blocks.4}
depths: [blocks.1, blocks.2, blocks.4, features]
bfloat16: false  # it changed over 2% of the predictions on a real data set
