# Sepsis from gel images, from each of several sources.
needs:
  backbone.weights: >-
    the runs of several sources, with commas between them, each from
    tlrun paper=atdl/source dataset.path=FOLDER backbone.size=48 backbone.options.width=188
grids: [strategy=atdl]
tables:
  table5:
    title: "Table 5: ATDL from different sources"
    note: A published row stands beside the source whose folder's name holds caltech, cifar, mnist or protocols.
figures:
  figure5b: {kind: distances, title: "Figure 5B: the distance of Eq. 8 for each source"}
published:
  - {run: strategy=atdl, source: caltech, where: Table 5,
     values: {PPV: 0.923, NPV: 0.917, MCC: 0.804, F1: 0.857, ACC: 0.918}}
  - {run: strategy=atdl, source: cifar, where: Table 5,
     values: {PPV: 0.936, NPV: 0.985, MCC: 0.929, F1: 0.951, ACC: 0.969}}
  - {run: strategy=atdl, source: mnist, where: Table 5,
     values: {PPV: 0.936, NPV: 0.985, MCC: 0.929, F1: 0.951, ACC: 0.969}}
  - {run: strategy=atdl, source: protocols, where: Table 5,
     values: {PPV: 1, NPV: 0.971, MCC: 0.952, F1: 0.966, ACC: 0.980}}
