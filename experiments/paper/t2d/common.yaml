# What the T2D paper's tables share. Of its results, only those that its prose gives are recorded.
source: Alghamdi and Turki, doi:10.1038/s41598-024-54923-y
settings: dataset=scgrn cv=kfold cv.folds=5 optimizer=adam optimizer.lr=1e-5 epochs=10 batch_size=32

columns:
  BAC: folds.metrics.balanced_accuracy
  ACC: folds.metrics.accuracy
  PRE: folds.metrics.precision
  REC: folds.metrics.recall
  F1: folds.metrics.f1

figures:
  figure3: {kind: training_accuracy, setting: strategy, title: "Figure 3: training accuracy over the folds"}
  figure4: {kind: test_accuracy, setting: strategy, title: "Figure 4: test accuracy over the folds"}
  figure5: {kind: confusion, title: "Figure 5: combined confusion matrices"}
  figure6: {kind: times, title: "Figure 6: running time"}

published:
  - run: backbone=vgg19 strategy=tfe optimizer=adam
    where: text on Figure 3
    values: {training ACC: 0.976}
  - run: backbone=vgg19 strategy=tfe optimizer=adam
    where: text on Figure 4
    values: {ACC: 0.946}
  - run: backbone=vgg19 strategy=tfe optimizer=adam
    where: text on Table 3
    values: {BAC: 0.94, F1: 0.94}
  - run: backbone=vgg19 strategy=tfe optimizer=adam
    where: text on Figure 6
    values: {speed-up over scratch: 802.67}
  - run: backbone=vgg19 strategy=tft optimizer=adam
    where: text on Figure 3
    values: {training ACC: 0.962}
  - run: backbone=vgg19 strategy=tft optimizer=adam
    where: text on Table 3
    values: {BAC: 0.91, F1: 0.90}
  - run: backbone=vgg19 strategy=tft optimizer=adam
    where: text on Figure 6
    values: {speed-up over scratch: 2.53}
  - run: backbone=vgg19 strategy=scratch optimizer=adam
    where: text on Figure 3
    values: {training ACC: 0.530}
  - run: backbone=vgg19 strategy=tfe optimizer=rmsprop
    where: text on Table 3
    values: {BAC: 0.86, F1: 0.88}
  - run: backbone=densenet201 strategy=tfe optimizer=adam
    where: text on Figure 3
    values: {training ACC: 0.988}
  - run: backbone=densenet201 strategy=tfe optimizer=adam
    where: text on Figure 4
    values: {ACC: 0.958}
  - run: backbone=densenet201 strategy=tft optimizer=adam
    where: text on Figure 3
    values: {training ACC: 0.946}
  - run: backbone=densenet201 strategy=scratch optimizer=adam
    where: text on Figure 3
    values: {training ACC: 0.982}
  - run: backbone=inceptionv3 strategy=tfe optimizer=adam
    where: text on Figure 4
    values: {ACC: 0.930}
  - run: backbone=resnet50v2 strategy=tfe optimizer=adam
    where: text on Figure 4
    values: {ACC: 0.940}
  - run: backbone=resnet101v2 strategy=tfe optimizer=adam
    where: text on Figure 4
    values: {ACC: 0.918}
  - run: backbone=seresnet152 strategy=tfe optimizer=adam
    where: text on Figure 4
    values: {ACC: 0.936}
  - run: backbone=seresnet152 strategy=tfe optimizer=adam
    where: text on Table 1
    values: {PRE: 0.97}
  - run: backbone=seresnext101 strategy=tfe optimizer=adam
    where: text on Figure 4
    values: {ACC: 0.968}
  - run: backbone=seresnext101 strategy=tfe optimizer=adam
    where: text on Table 1
    values: {BAC: 0.97, PRE: 0.97, F1: 0.97}
  - run: backbone=seresnext101 strategy=tfe optimizer=adam
    where: text on Figure 6
    values: {speed-up over scratch: 208.45}
  - run: backbone=seresnext101 strategy=tfe optimizer=adam
    where: Discussion
    values: {speed-up over ConvNeXt Large: 1.54}
  - run: backbone=seresnext101 strategy=tft optimizer=adam
    where: text on Table 2
    values: {BAC: 0.91, F1: 0.90}
  - run: backbone=seresnext101 strategy=tft optimizer=adam
    where: text on Figure 6
    values: {speed-up over scratch: 3.82}
  - run: backbone=seresnext101 strategy=tft optimizer=sgd
    where: text on Table 2
    values: {F1: 0.90}
