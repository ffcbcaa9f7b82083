"""Find the transfer-learning method that works on a small biomedical data set."""

lazy from tlrun.api import Predictor, Run, extract_features, read_results, train
lazy from tlrun.errors import InputError

__all__ = ["InputError", "Predictor", "Run", "extract_features", "read_results", "train"]
