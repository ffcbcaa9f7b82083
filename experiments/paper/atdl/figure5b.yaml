# The distance of Eq. 8 for each of several sources, with no tuning: a quick way to choose one.
settings: dataset=folder cv.folds=10
needs:
  backbone.weights: >-
    the runs of several sources, with commas between them, each from
    tlrun paper=atdl/source dataset.path=FOLDER backbone.size=48 backbone.options.width=188
grids: [strategy=atdl_untuned]
tables:
  distances:
    title: The distance of Eq. 8 for each source, and its scores before tuning
figures:
  figure5b: {kind: distances, title: "Figure 5B: the distance of Eq. 8 for each source"}
  relations: {kind: relation_vectors, title: The relation vectors}
