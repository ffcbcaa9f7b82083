# @package _global_
# A blend of backbones, depths, sizes, views and heads, weighted inside each training fold.
strategy:
  stages: []
tune:
  keep: blend
  candidates:
    - strategy=probe  # for classes that a turn or a mirror would confuse
    - strategy=probe strategy.flips=[both]
    - strategy=probe strategy.flips=[both] strategy.poolings=[token,mean]
    - strategy=probe strategy.flips=[both] strategy.depths=[0,1]
    - strategy=probe strategy.flips=[horizontal,vertical,both]
    - strategy=attention strategy.flips=[horizontal,vertical,both]
    - strategy=probe backbone=resnet18 backbone.size=224,320
