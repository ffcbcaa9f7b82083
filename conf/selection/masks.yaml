# The slices that have a mask (dataset.mask), blanked outside it, or cropped to it with selection.mode=crop.
kind: masks
mode: blank
margin: 0
