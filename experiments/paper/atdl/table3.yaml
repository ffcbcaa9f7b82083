# Sepsis from gel images: ATDL and nine baselines.
needs:
  backbone.weights: >-
    the run of a source on the protocols' gels, or several as tune.backbone.weights=RUN,RUN to choose the depth, from
    tlrun paper=atdl/source dataset.path=FOLDER epochs=200 backbone.size=48 backbone.options.width=188
    backbone.options.depth=1,2,3,4
grids:
  - strategy=atdl_new_output,atdl_adapter,atdl_svm,atdl_two_phase,atdl_plain,atdl_pca_linear
  - strategy=atdl_pca_gaussian tune.strategy.parameters.gamma=1e-4,1e-3,1e-2,0.1
  - strategy=atdl_full,atdl_untuned,atdl
tables:
  table3:
    title: "Table 3: sepsis classification"
    note: The published values are each method's best over the network's depth, picked on these scores.
figures:
  relations: {kind: relation_vectors, title: The relation vectors}
published:
  - {run: strategy=atdl_new_output, where: Table 3, values: {PPV: 0.962, NPV: 0.944, MCC: 0.879, F1: 0.912, ACC: 0.949}}
  - {run: strategy=atdl_adapter, where: Table 3, values: {PPV: 0.931, NPV: 0.957, MCC: 0.879, F1: 0.915, ACC: 0.949}}
  - {run: strategy=atdl_svm, where: Table 3, values: {PPV: 1, NPV: 0.932, MCC: 0.880, F1: 0.909, ACC: 0.949}}
  - {run: strategy=atdl_two_phase, where: Table 3, values: {PPV: 0.931, NPV: 0.957, MCC: 0.879, F1: 0.915, ACC: 0.949}}
  - {run: strategy=atdl_plain, where: Table 3, values: {PPV: 0.931, NPV: 0.957, MCC: 0.879, F1: 0.915, ACC: 0.949}}
  - {run: strategy=atdl_pca_linear, where: Table 3, values: {PPV: 0.871, NPV: 0.956, MCC: 0.833, F1: 0.885, ACC: 0.929}}
  - {run: strategy=atdl_pca_gaussian, where: Table 3, values: {PPV: 0.931, NPV: 0.957, MCC: 0.879, F1: 0.915, ACC: 0.949}}
  - {run: strategy=atdl_full, where: Table 3, values: {PPV: 0.929, NPV: 0.943, MCC: 0.854, F1: 0.897, ACC: 0.939}}
  - {run: strategy=atdl_untuned, where: Table 3, values: {PPV: 0.857, NPV: 0.914, MCC: 0.756, F1: 0.828, ACC: 0.898}}
  - {run: strategy=atdl, where: Table 3, values: {PPV: 1, NPV: 0.971, MCC: 0.952, F1: 0.966, ACC: 0.980}}
  - {run: strategy=atdl, where: Section 4.3.1, values: {d before: 0.19, d after: 0.97}}
