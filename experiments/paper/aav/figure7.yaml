# The last layer against an SVM on the logits, for three window lengths at -100 mV.
grids:
  - dataset.where=voltage=-100 dataset.window=1,2,4 dataset.picture=transformed strategy=aav_svm,aav_finetune
tables:
  accuracy:
    title: The accuracies of Figure 7
    note: The text finds fine-tuning better at every window length, and most so at 1 s.
figures:
  figure7: {kind: class_accuracy, setting: strategy, title: "Figure 7: feature extraction against fine-tuning"}
