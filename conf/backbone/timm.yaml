# Any other timm model: add backbone.name=TAG. Its cuts come from timm's own description.
name: ???
lr_factor: 0.05
