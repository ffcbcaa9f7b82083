# A small convolutional network, untrained: strategy=atdl_source makes a source model of it.
name: cnn
library: tlrun
weights: random
size: 32
lr_factor: 1
options: {depth: 2, width: 100, channels: 1}
bfloat16: false
