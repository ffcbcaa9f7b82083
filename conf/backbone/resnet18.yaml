# ResNet-18, trained on ImageNet: the quickest.
name: resnet18.a1_in1k
lr_factor: 1
cuts: {top: layer3}
depths: [layer1, layer2, layer3, features]
bfloat16: false  # it changed over 2% of the predictions on a real data set
