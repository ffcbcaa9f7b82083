# A stacked denoising autoencoder, untrained: strategy=atdl_source makes a source model of it.
name: sda
library: tlrun
weights: random
size: 32
lr_factor: 1
options: {depth: 3, width: 100, channels: 1}
bfloat16: false
