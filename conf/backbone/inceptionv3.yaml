# Inception v3, trained on ImageNet at 299 pixels.
name: inception_v3.tv_in1k
lr_factor: 0.1
cuts: {top: Mixed_7a}
depths: [Conv2d_4a_3x3, Mixed_5d, Mixed_6e, features]
bfloat16: false  # it changed over 2% of the predictions on a real data set
