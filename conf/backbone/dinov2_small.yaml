# DINOv2 ViT-S/14, self-supervised: the most accurate when frozen.
name: vit_small_patch14_dinov2.lvd142m
lr_factor: 0.02
size: 224
cuts: {top: blocks.9}
depths: [blocks.2, blocks.5, blocks.8, features]
