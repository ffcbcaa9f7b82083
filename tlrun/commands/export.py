"""Hand a run's model on: as one ONNX file, or as an MLflow model."""

from collections.abc import Sequence
from pathlib import Path

from tlrun.commands import _model
from tlrun.config.manifest import ModelFolder
from tlrun.errors import InputError, require
from tlrun.files import writing_to
lazy from tlrun import exporting
lazy from tlrun.tracking import pyfunc


def main(arguments: Sequence[str]) -> int:
    parser = _model.parser("export", __doc__)
    form = parser.add_mutually_exclusive_group(required=True)
    form.add_argument("--to", type=Path, metavar="FILE.onnx")
    form.add_argument("--mlflow", action="store_true", help="log it with its run, for mlflow.pyfunc.load_model")
    typed = parser.parse_args(arguments)
    if typed.mlflow:
        if typed.fold is not None:
            raise InputError("--mlflow logs the whole model. Leave out --fold.")
        uri, store = pyfunc.log(ModelFolder.of(typed.run))
        print(f"Model: {uri}\nStore: {store}")
        return 0
    require("export", "onnx", "onnxscript")
    to = _model.destination(typed.to, ".onnx")
    model = _model.model(typed)
    with writing_to(to):
        difference = exporting.export(model, to)
    print(f"Checked: its probabilities are within {difference:.0e} of tlrun's in float32.\nModel: {to}")
    return 0
