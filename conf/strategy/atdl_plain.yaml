# @package _global_
# The ATDL paper's earlier method [2]: atdl without repulsion.
defaults: [atdl]
strategy: {repulsion: false}
