# The T2D paper's gene-network images, which you supply.
kind: folder
path: data/scgrn
positive: healthy
source: >-
  The 224 single-cell gene regulatory network images were published by Turki and Taguchi
  (doi:10.1101/2020.08.30.273839) and do not come with tlrun. Put them in one folder for each class
  (healthy, T2D) under ./data/scgrn, or set dataset.path=FOLDER_OR_ZIP.
