"""Chooses which of a scan's slices are used: by clustering, by a list, or by masks."""
