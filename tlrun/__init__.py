"""Find the transfer-learning method that works on a small biomedical data set."""
