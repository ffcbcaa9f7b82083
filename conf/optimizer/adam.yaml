# Adam, with decoupled weight decay (AdamW).
name: adam
lr: 1e-3
weight_decay: 0
