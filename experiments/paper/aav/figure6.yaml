# Raw against transformed pictures at each voltage. Windows of 2 and 4 s are the supplement's Figures S1 and S2.
grids:
  - dataset.where=voltage=-75,voltage=-100,voltage=-125,voltage=-150,voltage=-175
    dataset.window=1,2,4 dataset.picture=raw,transformed
tables:
  accuracy:
    title: The accuracies of Figure 6
    note: The text gives 0.95 or more for every class on transformed pictures, from -100 mV on.
figures:
  figure6: {kind: class_accuracy, setting: dataset.picture, title: "Figure 6: raw against transformed pictures"}
