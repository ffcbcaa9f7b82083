"""Hands checked jobs to Hydra's joblib and submitit launchers. docs/clusters.md describes their use."""
