# A table with a row for each image: its file, its label, and optionally its group and fold.
kind: table
path: ???
file: path
label: label
group: null
fold: null
