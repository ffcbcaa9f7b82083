# The number of windows of each class, on each side of the split.
grids:
  - dataset.where=voltage=-75,voltage=-100,voltage=-125,voltage=-150,voltage=-175
    dataset.window=1,2,4
tables:
  table1:
    title: "Table 1: windows in training and in validation"
    columns: {train: counts.train, test: counts.test}
published:
  - run: dataset.where=voltage=-75 dataset.window=1
    where: Table 1
    values: {train Empty: 678, train ssDNA: 720, train dsDNA: 501, test Empty: 290, test ssDNA: 308, test dsDNA: 215}
  - run: dataset.where=voltage=-75 dataset.window=2
    where: Table 1
    values: {train Empty: 339, train ssDNA: 360, train dsDNA: 251, test Empty: 145, test ssDNA: 154, test dsDNA: 107}
  - run: dataset.where=voltage=-75 dataset.window=4
    where: Table 1
    values: {train Empty: 169, train ssDNA: 180, train dsDNA: 125, test Empty: 73, test ssDNA: 77, test dsDNA: 54}
  - run: dataset.where=voltage=-100 dataset.window=1
    where: Table 1
    values: {train Empty: 431, train ssDNA: 760, train dsDNA: 720, test Empty: 185, test ssDNA: 328, test dsDNA: 308}
  - run: dataset.where=voltage=-100 dataset.window=2
    where: Table 1
    values: {train Empty: 216, train ssDNA: 381, train dsDNA: 360, test Empty: 92, test ssDNA: 163, test dsDNA: 154}
  - run: dataset.where=voltage=-100 dataset.window=4
    where: Table 1
    values: {train Empty: 108, train ssDNA: 190, train dsDNA: 180, test Empty: 46, test ssDNA: 82, test dsDNA: 77}
  - run: dataset.where=voltage=-125 dataset.window=1
    where: Table 1
    values: {train Empty: 588, train ssDNA: 840, train dsDNA: 459, test Empty: 252, test ssDNA: 360, test dsDNA: 197}
  - run: dataset.where=voltage=-125 dataset.window=2
    where: Table 1
    values: {train Empty: 294, train ssDNA: 420, train dsDNA: 230, test Empty: 126, test ssDNA: 180, test dsDNA: 98}
  - run: dataset.where=voltage=-125 dataset.window=4
    where: Table 1
    values: {train Empty: 147, train ssDNA: 210, train dsDNA: 115, test Empty: 63, test ssDNA: 90, test dsDNA: 49}
  - run: dataset.where=voltage=-150 dataset.window=1
    where: Table 1
    values: {train Empty: 420, train ssDNA: 633, train dsDNA: 420, test Empty: 180, test ssDNA: 271, test dsDNA: 180}
  - run: dataset.where=voltage=-150 dataset.window=2
    where: Table 1
    values: {train Empty: 210, train ssDNA: 316, train dsDNA: 210, test Empty: 90, test ssDNA: 136, test dsDNA: 90}
  - run: dataset.where=voltage=-150 dataset.window=4
    where: Table 1
    values: {train Empty: 105, train ssDNA: 158, train dsDNA: 105, test Empty: 45, test ssDNA: 68, test dsDNA: 45}
  - run: dataset.where=voltage=-175 dataset.window=1
    where: Table 1
    values: {train Empty: 714, train ssDNA: 812, train dsDNA: 384, test Empty: 306, test ssDNA: 348, test dsDNA: 164}
  - run: dataset.where=voltage=-175 dataset.window=2
    where: Table 1
    values: {train Empty: 357, train ssDNA: 406, train dsDNA: 192, test Empty: 153, test ssDNA: 174, test dsDNA: 82}
  - run: dataset.where=voltage=-175 dataset.window=4
    where: Table 1
    values: {train Empty: 179, train ssDNA: 203, train dsDNA: 96, test Empty: 76, test ssDNA: 87, test dsDNA: 41}
