# A confusion matrix for each realization and voltage, on raw windows of 4 s.
grids:
  - dataset.where=voltage=-75,voltage=-100,voltage=-125,voltage=-150,voltage=-175
    dataset.window=4 dataset.picture=raw
tables:
  table3: {kind: confusions, title: "Table 3: confusion matrices on raw pictures"}
  accuracy: {title: The accuracies of Table 3}
published:
  - run: dataset.where=voltage=-75 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 3
    confusions:
      - [[40, 12, 2], [5, 63, 5], [3, 7, 67]]
      - [[40, 11, 3], [10, 58, 5], [5, 5, 67]]
      - [[45, 5, 4], [13, 55, 5], [4, 2, 71]]
  - run: dataset.where=voltage=-100 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 3
    confusions:
      - [[67, 6, 4], [2, 40, 4], [8, 3, 71]]
      - [[69, 0, 8], [4, 37, 5], [1, 1, 80]]
      - [[74, 0, 3], [2, 43, 1], [11, 5, 66]]
  - run: dataset.where=voltage=-125 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 3
    confusions:
      - [[42, 3, 4], [1, 57, 5], [2, 0, 88]]
      - [[42, 3, 4], [4, 57, 2], [4, 1, 85]]
      - [[42, 3, 4], [1, 57, 5], [2, 0, 88]]
  - run: dataset.where=voltage=-150 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 3
    confusions:
      - [[44, 0, 1], [2, 41, 2], [7, 0, 61]]
      - [[43, 0, 2], [0, 43, 2], [2, 2, 64]]
      - [[40, 0, 5], [0, 37, 8], [0, 0, 68]]
  - run: dataset.where=voltage=-175 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 3
    confusions:
      - [[41, 0, 0], [0, 66, 10], [1, 2, 84]]
      - [[41, 0, 0], [0, 71, 5], [0, 9, 78]]
      - [[40, 0, 1], [0, 64, 12], [1, 3, 83]]
