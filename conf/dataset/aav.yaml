# The AAV paper's nanopore current traces, which you supply.
kind: signals
path: data/aav/index.csv
window: 4
picture: transformed
source: >-
  The recordings of Khan, Kim and Dutta do not come with tlrun. List yours in ./data/aav/index.csv, with the
  columns path, label (Empty, ssDNA or dsDNA) and voltage (in mV, such as -175), or set dataset.path=TABLE.
