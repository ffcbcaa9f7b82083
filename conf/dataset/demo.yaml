# Simulated pictures of two kinds of gene network, drawn on the spot.
kind: demo
count: 160
