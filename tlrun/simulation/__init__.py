"""The T2D paper's study of optimizers on simulated data."""
