# An .npz file with the arrays `images` and `labels`.
kind: arrays
path: ???
