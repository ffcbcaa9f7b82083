# The RK-net paper's colorectal CT scans, as a table with the columns path, label, patient, slices and mask.
kind: volumes
path: ???
source: The scans are from the Sixth Affiliated Hospital of Sun Yat-sen University, and the paper names no download.
positive: Class1
group: patient
modality: ct
window: null
mask: mask
