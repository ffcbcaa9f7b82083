import gc
import logging
import os
import signal

import hydra
import numpy as np
import pytest
import torch
from hydra.core.global_hydra import GlobalHydra
from PIL import ExifTags, Image
from support import TINY, picture

import tlrun as api


@pytest.fixture
def data(images, tlrun):
    return (*TINY, {"dataset": "folder", "dataset.path": images, "cv.folds": 3})


def test_a_run_is_the_commands_run_and_its_predictor_takes_files_and_arrays(data, train, images):
    (run,) = api.train(*data, strategy="tfe", epochs=2)

    assert run.predictions.equals(train("strategy=tfe", "epochs=2").predictions)
    rows = run.predictions.query("fold == 1")
    predictor = api.Predictor(run, fold=1)
    files = [images / name for name in rows["sample"]]
    opened = [Image.open(file) for file in files]
    for given in (files, opened, np.stack(opened)):
        np.testing.assert_allclose(predictor.predict(given)["p_ill"], rows["p_ill"], atol=1e-5)
    with pytest.raises(api.InputError, match="batch"):
        predictor.predict(np.asarray(opened[0]))


def test_an_open_image_is_read_as_its_file_is_and_a_broken_off_call_leaves_nothing(data, tmp_path, monkeypatch):
    predictor = api.Predictor(*api.train(*data))
    upright = Image.Exif()
    upright[ExifTags.Base.Orientation] = 6
    picture(1).save(tmp_path / "turned.jpg", exif=upright)
    Image.merge("RGBA", [*picture(2).split(), picture(3).convert("L")]).save(tmp_path / "clear.png")
    picture(4).convert("P").save(tmp_path / "palette.png")
    files = [tmp_path / name for name in ("turned.jpg", "clear.png", "palette.png")]
    expected = predictor.predict(files)["p_ill"]
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("tlrun.stages.calibration.Calibration.log_probabilities", None)
        predictor.predict([picture(9, tint=90)] * 3)

    np.testing.assert_allclose(predictor.predict([*map(Image.open, files)])["p_ill"], expected, atol=1e-6)


def test_it_can_be_called_twice_and_leaves_the_caller_alone(data, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "config.yaml").write_text("answer: 42")

    def state():
        root = logging.getLogger()
        logs = (root.level, list(root.handlers), root.manager.disable, gc.get_threshold())
        return os.getcwd(), logs, GlobalHydra.instance().hydra, signal.getsignal(2), torch.get_rng_state().tolist()  # noqa: PTH109

    with hydra.initialize_config_dir(str(tmp_path / "theirs"), version_base="1.2"):
        before = state()
        api.train(*data, "strategy=tfe", epochs=1)
        api.train(*data, "-m", "seed=1,2")
        assert state() == before
        assert hydra.compose("config").answer == 42

    results = api.read_results()
    assert sorted(results["strategy"]) == ["probe", "probe", "tfe"]
    assert results["accuracy"].tolist() == [run.metrics["accuracy"] for run in results["run"]]


def test_features_come_from_the_cache_in_the_samples_order(data, images, monkeypatch):
    values, samples = api.extract_features(*data)
    monkeypatch.setattr("tlrun.models.prefix.Prefix.outputs", None)
    (images / samples["sample"][0]).unlink()

    again, rest = api.extract_features(*data)

    assert values.shape[0] == 30
    np.testing.assert_array_equal(again, values[1:])
    assert rest["sample"].tolist() == samples["sample"].tolist()[1:]


def test_a_data_set_a_backbone_and_a_strategy_of_the_users_own_are_one_file_each(images, tlrun, tmp_path):
    files = {
        "dataset/mine": f"kind: table\npath: {images / 'index.csv'}\ngroup: who",
        "backbone/mine": "name: test_resnet\nweights: random\nsize: 32",
        "strategy/mine": "# @package _global_\nstrategy: {stages: [{kind: ridge, poolings: [max]}]}",
    }
    own = tmp_path / "my conf, (1)"
    for name, text in files.items():
        (own / name).parent.mkdir(parents=True)
        (own / f"{name}.yaml").write_text(text)
    words = ("dataset=mine", "backbone=mine", "strategy=mine")

    (first,) = api.train(*words, config_dir=own)
    (own / "strategy/mine.yaml").write_text(files["strategy/mine"].replace("max", "mean"))
    (second,) = api.train(*words, config_dir=own)

    assert first.summary["data"]["groups"] == 10
    assert first.path != second.path
    for text, cause in [("strategy: {stages: []}", "@package"), ("a: [", "mine.yaml")]:
        (own / "strategy/mine.yaml").write_text(text)
        with pytest.raises(api.InputError, match=cause):
            api.train(*words, config_dir=own)
    (own / "backbone/resnet18.yaml").write_text("name: resnet34")
    with pytest.raises(api.InputError, match="another name"):
        api.train("backbone=resnet18", config_dir=own)
