# GoogLeNet, InceptionV3 and ResNet50 on windows of 4 s at -175 mV.
grids:
  - dataset.where=voltage=-175 dataset.window=4 dataset.picture=raw,transformed backbone=googlenet,inceptionv3,resnet50
tables:
  accuracy: {title: The accuracies of Figure 8}
  costs:
    title: What each network costs
    columns: {trained parameters: summary.size.trained_parameters, minutes: minutes}
    note: Minutes are for one realization, from an empty cache. The paper's were measured on a GeForce GT 640.
figures:
  figure8: {kind: class_accuracy, setting: backbone, title: "Figure 8: three networks"}
published:
  - {run: backbone=googlenet, where: Section 3.4, values: {trained parameters: 3075, minutes: 26}}
  - {run: backbone=inceptionv3, where: Section 3.4, values: {trained parameters: 6175, minutes: 182}}
  - {run: backbone=resnet50, where: Section 3.4, values: {trained parameters: 6175, minutes: 155}}
