"""Hydra groups, installed as `tlrun.conf`."""
