# A confusion matrix for each realization and voltage, on transformed windows of 4 s.
grids:
  - dataset.where=voltage=-75,voltage=-100,voltage=-125,voltage=-150,voltage=-175
    dataset.window=4 dataset.picture=transformed
tables:
  table4: {kind: confusions, title: "Table 4: confusion matrices on transformed pictures"}
  accuracy: {title: The accuracies of Table 4}
published:
  - run: dataset.where=voltage=-75 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 4
    confusions:
      - [[43, 5, 6], [1, 68, 4], [1, 3, 73]]
      - [[53, 1, 0], [5, 57, 11], [1, 2, 74]]
      - [[50, 0, 4], [5, 63, 5], [1, 0, 76]]
  - run: dataset.where=voltage=-100 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 4
    confusions:
      - [[75, 0, 2], [3, 43, 0], [9, 1, 72]]
      - [[73, 3, 1], [0, 45, 1], [12, 6, 64]]
      - [[73, 0, 4], [4, 36, 6], [4, 0, 78]]
  - run: dataset.where=voltage=-125 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 4
    confusions:
      - [[48, 1, 0], [2, 61, 0], [5, 0, 85]]
      - [[42, 0, 7], [2, 61, 0], [3, 0, 87]]
      - [[41, 0, 8], [0, 63, 0], [1, 0, 89]]
  - run: dataset.where=voltage=-150 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 4
    confusions:
      - [[44, 0, 1], [0, 43, 2], [0, 0, 68]]
      - [[43, 0, 2], [1, 44, 0], [1, 0, 67]]
      - [[44, 0, 1], [0, 44, 1], [0, 0, 68]]
  - run: dataset.where=voltage=-175 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 4
    confusions:
      - [[41, 0, 0], [1, 74, 1], [0, 0, 87]]
      - [[41, 0, 0], [2, 73, 1], [0, 0, 87]]
      - [[41, 0, 0], [1, 74, 1], [0, 0, 87]]
