# The slices that the data's table lists in its column `slices`, or those that selection.slices names.
kind: list
slices: null
column: null
