# @package _global_
# The ATDL paper's Full: no transfer, but a network that is made as a source model is.
defaults: [atdl_source]
