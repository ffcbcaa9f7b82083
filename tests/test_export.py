import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx.reference import ReferenceEvaluator
from PIL import Image

from tlrun import exporting

BLEND = "tune.candidates=['strategy=probe strategy.flips=[both]','strategy=attention']"
IN_ONNX_RUNTIME = """
import numpy, onnxruntime
session = onnxruntime.InferenceSession("model.onnx")
numpy.save("answers.npy", session.run(None, {"images": numpy.load("images.npy")})[0])
"""


def exported(train, tlrun, images, *words):
    """Three images as the file takes them, and the probabilities that predict gives them."""
    run = train("epochs=1", "cv.folds=2", "precision=32", *words).run
    done = tlrun("export", run, "--to", "model.onnx")
    assert done.status == 0, done.stderr
    files = sorted(images.glob("*/*.png"))[::10]
    tlrun("predict", run, *files, "--to", "labels.csv")
    batch = np.stack([np.asarray(Image.open(file)) for file in files]).transpose(0, 3, 1, 2) / np.float32(255)
    return batch, pd.read_csv("labels.csv").filter(regex="^p_")


@pytest.mark.parametrize("words", [["strategy=auto", BLEND], ["strategy=tft"]], ids=lambda words: words[0])
def test_the_file_gives_predicts_probabilities(train, tlrun, images, tmp_path, words):
    batch, expected = exported(train, tlrun, images, *words)

    model = onnx.load("model.onnx")
    facts = {entry.key: entry.value for entry in model.metadata_props}
    np.testing.assert_allclose(ReferenceEvaluator(model).run(None, {"images": batch})[0], expected, atol=1e-4)
    assert [f"p_{name}" for name in json.loads(facts["classes"])] == list(expected)
    assert (facts["size"], "bicubic" in facts["resize"]) == ("32", True)
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()


def test_a_file_that_fails_its_check_is_not_written(train, tlrun, monkeypatch, tmp_path):
    forward = exporting._Whole.forward
    monkeypatch.setattr(exporting._Whole, "forward", lambda self, images: forward(self, images * 0.9))

    done = tlrun("export", train("cv=holdout").run, "--to", "model.onnx")

    assert (done.status, "not written" in done.stderr) == (2, True)
    assert not (tmp_path / "model.onnx").exists()


def test_a_strategy_that_cannot_be_exported_is_refused_by_name(train, tlrun):
    assert "strategy=svm cannot be exported" in tlrun("export", train("strategy=svm").run, "--to", "x.onnx").stderr


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["probe", "finetune"])
def test_onnx_runtime_gives_the_same(train, tlrun, images, runtime_python, strategy):
    batch, expected = exported(train, tlrun, images, f"strategy={strategy}")
    np.save("images.npy", batch)

    subprocess.run([runtime_python, "-c", IN_ONNX_RUNTIME], check=True)

    np.testing.assert_allclose(np.load("answers.npy"), expected, atol=1e-4)


@pytest.fixture(scope="module")
def runtime_python(tmp_path_factory):
    """ONNX Runtime has no build for Python 3.15, so it gets an environment of its own."""
    if not shutil.which("python3.14"):
        pytest.skip("needs python3.14")
    folder = tmp_path_factory.mktemp("runtime")
    subprocess.run(["python3.14", "-m", "venv", folder], check=True, cwd=folder)
    python = folder / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "onnxruntime"], check=True)
    return python


@pytest.mark.slow
def test_mlflow_opens_a_logged_model_of_a_strategy_that_onnx_cannot_take(train, tlrun, process, images, tmp_path):
    run = train("strategy=svm").run
    tlrun("predict", run, images, "--to", "labels.csv")

    done = process("export", run, "--mlflow")

    assert done.status == 0, done.stderr
    uri, store = (line.partition(": ")[2] for line in done.stdout.splitlines())
    code = f"import mlflow; mlflow.set_tracking_uri({store!r}); model = mlflow.pyfunc.load_model({uri!r})\n"
    subprocess.run([sys.executable, "-c", f"{code}model.predict({str(images)!r}).to_csv('theirs.csv')"], check=True)
    np.testing.assert_allclose(pd.read_csv("theirs.csv")["p_ill"], pd.read_csv("labels.csv")["p_ill"], atol=1e-6)
    assert not [*tmp_path.rglob("*.pkl"), *tmp_path.glob("mlruns"), *tmp_path.glob("mlflow.db")]
