# GoogLeNet from torchvision, trained on ImageNet.
name: googlenet.IMAGENET1K_V1
lr_factor: 0.1
library: torchvision
options: {transform_input: true, aux_logits: false, init_weights: true}
size: 224
cuts: {top: maxpool4, features: inception5b, pool: dropout}
depths: [maxpool2, inception3b, inception4e, features]
