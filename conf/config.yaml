# A strategy comes after the optimizer so that it can set the optimizer's rate.
defaults:
  - _self_
  - dataset: demo
  - backbone: dinov2_small
  - optimizer: adam
  - strategy: probe
  - cv: kfold
  - selection: all

epochs: 10
batch_size: 32
seed: 0
protocol: strict
precision: auto
accelerator: auto
model: folds
cache: true
out: tlrun-results
