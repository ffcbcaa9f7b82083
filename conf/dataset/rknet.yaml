# The RK-net paper's colorectal CT scans, which you supply.
kind: volumes
path: data/rknet/index.csv
positive: Class1
group: patient
modality: ct
window: null
mask: mask
source: >-
  The RK-net paper's scans do not come with tlrun. List yours in ./data/rknet/index.csv, with the columns path,
  label (Class1 or Class2), patient, slices (such as 12-20) and mask, or set dataset.path=TABLE.
