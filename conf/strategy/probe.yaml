# @package _global_
# A calibrated, class-balanced linear head on frozen features from four depths: the default.
strategy:
  stages:
    - kind: ridge
      poolings: [token, mean, max, std]
