# @package _global_
# The ATDL paper's \Tuning: the nearest repelled vector, with the network as it is.
strategy:
  stages:
    - kind: relate
