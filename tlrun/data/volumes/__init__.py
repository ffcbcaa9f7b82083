"""`dataset=volumes`: CT and MR scans, as NIfTI files or DICOM series. Every axial slice is a sample."""

from tlrun.data.volumes.reading import read, read_unlabelled

__all__ = ["read", "read_unlabelled"]
