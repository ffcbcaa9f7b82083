"""Fills MLflow from the runs' folders."""
