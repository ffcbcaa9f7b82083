# The time to train and validate, for each voltage, window length and kind of picture.
grids:
  - dataset.where=voltage=-75,voltage=-100,voltage=-125,voltage=-150,voltage=-175
    dataset.window=1,2,4 dataset.picture=raw,transformed
tables:
  table2:
    title: "Table 2: training time"
    columns: {minutes: minutes}
    note: Minutes are for one realization, from an empty cache. The paper's were measured on a GeForce GT 640.
published:
  - run: dataset.where=voltage=-75 dataset.window=1 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 293}
  - run: dataset.where=voltage=-75 dataset.window=1 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 291}
  - run: dataset.where=voltage=-75 dataset.window=2 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 83}
  - run: dataset.where=voltage=-75 dataset.window=2 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 84}
  - run: dataset.where=voltage=-75 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 26}
  - run: dataset.where=voltage=-75 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 26}
  - run: dataset.where=voltage=-100 dataset.window=1 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 296}
  - run: dataset.where=voltage=-100 dataset.window=1 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 291}
  - run: dataset.where=voltage=-100 dataset.window=2 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 84}
  - run: dataset.where=voltage=-100 dataset.window=2 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 85}
  - run: dataset.where=voltage=-100 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 26}
  - run: dataset.where=voltage=-100 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 27}
  - run: dataset.where=voltage=-125 dataset.window=1 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 288}
  - run: dataset.where=voltage=-125 dataset.window=1 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 287}
  - run: dataset.where=voltage=-125 dataset.window=2 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 84}
  - run: dataset.where=voltage=-125 dataset.window=2 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 83}
  - run: dataset.where=voltage=-125 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 26}
  - run: dataset.where=voltage=-125 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 26}
  - run: dataset.where=voltage=-150 dataset.window=1 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 186}
  - run: dataset.where=voltage=-150 dataset.window=1 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 184}
  - run: dataset.where=voltage=-150 dataset.window=2 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 55}
  - run: dataset.where=voltage=-150 dataset.window=2 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 54}
  - run: dataset.where=voltage=-150 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 18}
  - run: dataset.where=voltage=-150 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 18}
  - run: dataset.where=voltage=-175 dataset.window=1 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 291}
  - run: dataset.where=voltage=-175 dataset.window=1 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 296}
  - run: dataset.where=voltage=-175 dataset.window=2 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 84}
  - run: dataset.where=voltage=-175 dataset.window=2 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 87}
  - run: dataset.where=voltage=-175 dataset.window=4 dataset.picture=raw backbone=googlenet
    where: Table 2
    values: {minutes: 26}
  - run: dataset.where=voltage=-175 dataset.window=4 dataset.picture=transformed backbone=googlenet
    where: Table 2
    values: {minutes: 26}
