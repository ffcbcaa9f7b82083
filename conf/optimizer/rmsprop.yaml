# RMSprop, with the squared gradients' decay at 0.9 as in Keras.
name: rmsprop
lr: 3e-4
momentum: 0
weight_decay: 0
