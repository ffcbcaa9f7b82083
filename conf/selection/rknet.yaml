# RK-net's filter: K-means on a pretrained network's features drops a scan's irrelevant slices.
kind: rknet
network: mobilenetv2
layer: null
clusters: 2
relative: true
fewest: 3
examples: null
