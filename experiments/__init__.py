"""The papers' grids and published values, installed as `tlrun.experiments`."""
