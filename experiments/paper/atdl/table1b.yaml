# From grey SVHN to MNIST.
settings: >-
  dataset=folder backbone=sda cv=holdout cv.test_share=0.2 epochs=1000
  optimizer=sgd tune.optimizer.lr=0.001,0.005,0.01,0.05 tune.optimizer.momentum=0.7,0.99 tune.batch_size=10,100
needs:
  backbone.weights: >-
    the run of an SVHN source, from
    tlrun paper=atdl/source dataset.path=FOLDER
grids:
  - strategy=atdl_new_output,atdl_adapter,atdl_svm,atdl_two_phase,atdl_same_labels,atdl_plain,atdl_full,atdl_untuned,atdl
    cv.per_class=100,500,1000
tables:
  table1b:
    title: "Table 1B: From grey SVHN to MNIST"
    note: The paper's N is ten times cv.per_class.
figures:
  sizes: {kind: trend, setting: cv.per_class, title: Accuracy against the number of target samples}
published:
  - {run: strategy=atdl_new_output cv.per_class=100, where: Table 1B, values: {ACC: 0.844}}
  - {run: strategy=atdl_new_output cv.per_class=500, where: Table 1B, values: {ACC: 0.923}}
  - {run: strategy=atdl_new_output cv.per_class=1000, where: Table 1B, values: {ACC: 0.951}}
  - {run: strategy=atdl_adapter cv.per_class=100, where: Table 1B, values: {ACC: 0.773}}
  - {run: strategy=atdl_adapter cv.per_class=500, where: Table 1B, values: {ACC: 0.875}}
  - {run: strategy=atdl_adapter cv.per_class=1000, where: Table 1B, values: {ACC: 0.887}}
  - {run: strategy=atdl_svm cv.per_class=100, where: Table 1B, values: {ACC: 0.776}}
  - {run: strategy=atdl_svm cv.per_class=500, where: Table 1B, values: {ACC: 0.835}}
  - {run: strategy=atdl_svm cv.per_class=1000, where: Table 1B, values: {ACC: 0.850}}
  - {run: strategy=atdl_two_phase cv.per_class=100, where: Table 1B, values: {ACC: 0.861}}
  - {run: strategy=atdl_two_phase cv.per_class=500, where: Table 1B, values: {ACC: 0.926}}
  - {run: strategy=atdl_two_phase cv.per_class=1000, where: Table 1B, values: {ACC: 0.946}}
  - {run: strategy=atdl_same_labels cv.per_class=100, where: Table 1B, values: {ACC: 0.843}}
  - {run: strategy=atdl_same_labels cv.per_class=500, where: Table 1B, values: {ACC: 0.928}}
  - {run: strategy=atdl_same_labels cv.per_class=1000, where: Table 1B, values: {ACC: 0.952}}
  - {run: strategy=atdl_plain cv.per_class=100, where: Table 1B, values: {ACC: 0.887}}
  - {run: strategy=atdl_plain cv.per_class=500, where: Table 1B, values: {ACC: 0.928}}
  - {run: strategy=atdl_plain cv.per_class=1000, where: Table 1B, values: {ACC: 0.932}}
  - {run: strategy=atdl_full cv.per_class=100, where: Table 1B, values: {ACC: 0.854}}
  - {run: strategy=atdl_full cv.per_class=500, where: Table 1B, values: {ACC: 0.926}}
  - {run: strategy=atdl_full cv.per_class=1000, where: Table 1B, values: {ACC: 0.945}}
  - {run: strategy=atdl_untuned cv.per_class=100, where: Table 1B, values: {ACC: 0.859}}
  - {run: strategy=atdl_untuned cv.per_class=500, where: Table 1B, values: {ACC: 0.863}}
  - {run: strategy=atdl_untuned cv.per_class=1000, where: Table 1B, values: {ACC: 0.862}}
  - {run: strategy=atdl cv.per_class=100, where: Table 1B, values: {ACC: 0.893}}
  - {run: strategy=atdl cv.per_class=500, where: Table 1B, values: {ACC: 0.936}}
  - {run: strategy=atdl cv.per_class=1000, where: Table 1B, values: {ACC: 0.938}}
