# From CIFAR-10 to automobiles and pedestrian crossings.
settings: >-
  dataset=folder backbone=sda cv=holdout cv.test_share=0.5 epochs=1000
  optimizer=sgd tune.optimizer.lr=0.001,0.005,0.01,0.05 tune.optimizer.momentum=0.7,0.99 tune.batch_size=10,100
needs:
  backbone.weights: >-
    the run of a CIFAR-10 source, from
    tlrun paper=atdl/source dataset.path=FOLDER backbone.options.width=1000 backbone.options.channels=3
grids:
  - strategy=atdl_new_output,atdl_adapter,atdl_svm,atdl_two_phase,atdl_plain,atdl_full,atdl_untuned,atdl
    cv.per_class=200,400,600,750
tables:
  table1a:
    title: "Table 1A: From CIFAR-10 to automobiles and pedestrian crossings"
    note: The paper's N is two times cv.per_class.
figures:
  sizes: {kind: trend, setting: cv.per_class, title: Accuracy against the number of target samples}
  figure3a: {kind: relation_vectors, title: "Figure 3A: the relation vectors"}
  figure3b: {kind: distances, title: "Figure 3B: the distance of Eq. 8"}
published:
  - {run: strategy=atdl_new_output cv.per_class=200, where: Table 1A, values: {ACC: 0.753}}
  - {run: strategy=atdl_new_output cv.per_class=400, where: Table 1A, values: {ACC: 0.778}}
  - {run: strategy=atdl_new_output cv.per_class=600, where: Table 1A, values: {ACC: 0.790}}
  - {run: strategy=atdl_new_output cv.per_class=750, where: Table 1A, values: {ACC: 0.781}}
  - {run: strategy=atdl_adapter cv.per_class=200, where: Table 1A, values: {ACC: 0.763}}
  - {run: strategy=atdl_adapter cv.per_class=400, where: Table 1A, values: {ACC: 0.775}}
  - {run: strategy=atdl_adapter cv.per_class=600, where: Table 1A, values: {ACC: 0.784}}
  - {run: strategy=atdl_adapter cv.per_class=750, where: Table 1A, values: {ACC: 0.789}}
  - {run: strategy=atdl_svm cv.per_class=200, where: Table 1A, values: {ACC: 0.740}}
  - {run: strategy=atdl_svm cv.per_class=400, where: Table 1A, values: {ACC: 0.763}}
  - {run: strategy=atdl_svm cv.per_class=600, where: Table 1A, values: {ACC: 0.787}}
  - {run: strategy=atdl_svm cv.per_class=750, where: Table 1A, values: {ACC: 0.806}}
  - {run: strategy=atdl_two_phase cv.per_class=200, where: Table 1A, values: {ACC: 0.755}}
  - {run: strategy=atdl_two_phase cv.per_class=400, where: Table 1A, values: {ACC: 0.779}}
  - {run: strategy=atdl_two_phase cv.per_class=600, where: Table 1A, values: {ACC: 0.793}}
  - {run: strategy=atdl_two_phase cv.per_class=750, where: Table 1A, values: {ACC: 0.791}}
  - {run: strategy=atdl_plain cv.per_class=200, where: Table 1A, values: {ACC: 0.763}}
  - {run: strategy=atdl_plain cv.per_class=400, where: Table 1A, values: {ACC: 0.775}}
  - {run: strategy=atdl_plain cv.per_class=600, where: Table 1A, values: {ACC: 0.786}}
  - {run: strategy=atdl_plain cv.per_class=750, where: Table 1A, values: {ACC: 0.797}}
  - {run: strategy=atdl_full cv.per_class=200, where: Table 1A, values: {ACC: 0.724}}
  - {run: strategy=atdl_full cv.per_class=400, where: Table 1A, values: {ACC: 0.752}}
  - {run: strategy=atdl_full cv.per_class=600, where: Table 1A, values: {ACC: 0.750}}
  - {run: strategy=atdl_full cv.per_class=750, where: Table 1A, values: {ACC: 0.753}}
  - {run: strategy=atdl_untuned cv.per_class=200, where: Table 1A, values: {ACC: 0.750}}
  - {run: strategy=atdl_untuned cv.per_class=400, where: Table 1A, values: {ACC: 0.738}}
  - {run: strategy=atdl_untuned cv.per_class=600, where: Table 1A, values: {ACC: 0.735}}
  - {run: strategy=atdl_untuned cv.per_class=750, where: Table 1A, values: {ACC: 0.734}}
  - {run: strategy=atdl cv.per_class=200, where: Table 1A, values: {ACC: 0.779}}
  - {run: strategy=atdl cv.per_class=400, where: Table 1A, values: {ACC: 0.791}}
  - {run: strategy=atdl cv.per_class=600, where: Table 1A, values: {ACC: 0.793}}
  - {run: strategy=atdl cv.per_class=750, where: Table 1A, values: {ACC: 0.799}}
