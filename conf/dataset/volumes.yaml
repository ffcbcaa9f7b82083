# CT or MR scans, as NIfTI or DICOM, in a folder for each class or named by a table. Every axial slice is a sample.
kind: volumes
path: ???
group: null
modality: null
window: null
mask: null
