"""What `mlflow.pyfunc.load_model` calls. Logged models name this module, so it must keep its name."""

import numpy as np
import pandas as pd

from tlrun.api import Inputs, Predictor


class _Model:
    def __init__(self, path: str) -> None:
        self.predictor = Predictor(path)

    def predict(self, model_input: Inputs | pd.DataFrame, params: object = None) -> pd.DataFrame:
        """Takes what Predictor.predict does, or a table with the paths in its first column."""
        if isinstance(model_input, pd.DataFrame):
            return self.predictor.predict(list(model_input.iloc[:, 0]))
        # MLflow's server reads whole numbers from JSON as int64.
        is_bytes = isinstance(model_input, np.ndarray) and model_input.dtype == np.int64 and model_input.max() < 256
        return self.predictor.predict(np.asarray(model_input, np.uint8) if is_bytes else model_input)


def _load_pyfunc(path: str) -> _Model:
    return _Model(path)
