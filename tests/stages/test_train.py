import copy

import numpy as np
import pytest
import torch
from support import TINY, picture

from tlrun import strategy
from tlrun.config import jobs, overrides
from tlrun.data.images import ImageArray
from tlrun.features import FeatureStore
from tlrun.models import backbones
from tlrun.models.compute import Compute
from tlrun.models.heads import DropoutLinear
from tlrun.stages.base import Lesson
from tlrun.stages.module import Classifier


def fit(*words):
    """The fitted stage, and the backbone's weights before and after it."""
    (typed,) = overrides.grid(overrides.parse([*TINY, "epochs=2", "batch_size=8", *words], sweep=False))
    (recipe,) = jobs.job(typed).recipes
    shared = backbones.load(recipe.backbone, seed=0).graph
    before = copy.deepcopy(shared.state_dict())
    pictures = [ImageArray(np.asarray(picture(number))) for number in range(25)]
    store = FeatureStore(Compute(torch.device("cpu"), torch.float32, mixed_training=False), cache=None)
    fitted = strategy.fit(recipe, Lesson(pictures, np.arange(25) % 2, np.arange(25), 2, 0, store), seed=0)
    assert not moved(before, shared.state_dict()), "the next fold would start from this one's weights"
    return fitted, before, fitted.next.network.graph.state_dict()


def moved(before, after):
    return {name.removeprefix("model.") for name in before if not torch.equal(before[name], after[name])}


def test_tfe_moves_no_weight_or_statistic_of_the_backbone():
    fitted, before, after = fit("strategy=tfe")

    assert moved(before, after) == set()
    assert fitted.size["trained_layers"] == 1


def test_tft_moves_the_top_layers_alone():
    _, before, after = fit("strategy=tft", "strategy.frozen=layer3")

    assert {name.partition(".")[0] for name in moved(before, after)} == {"layer4"}
    assert "layer4.0.bn1.running_mean" in moved(before, after)


def test_finetune_moves_the_first_layer_too():
    fitted, before, after = fit("strategy=finetune")

    assert {"conv1.0.weight", "bn1.running_var"} <= moved(before, after)
    assert fitted.size["frozen_parameters"] == 0


def test_reinitialised_layers_start_elsewhere_and_the_others_do_not():
    still = ("strategy=tft", "strategy.frozen=layer2", "optimizer.lr=1e-12")
    _, before, after = fit(*still, "strategy.reinitialise=layer3")

    def shift(name):
        return (before[name] - after[name]).abs().max()

    assert shift("model.layer3.0.conv1.weight") < 1e-6 < 0.01 < shift("model.layer4.0.conv1.weight")


def test_a_rate_factor_holds_up_to_its_layer():
    _, before, after = fit("strategy=finetune", "strategy.lr_factors={layer2:0}")

    weights = {name.partition(".")[0] for name in moved(before, after) if name.endswith("weight")}
    assert weights == {"layer3", "layer4"}


def test_early_stopping_goes_back_to_its_best_epoch():
    overfitting = ("strategy=tft", "optimizer.lr=0.01", "strategy.patience=2")
    stopped, _, weights = fit(*overfitting, "epochs=40")
    best = stopped.choices["epochs"]
    _, _, weights_at_best = fit(*overfitting, f"epochs={best}")

    assert len(stopped.curve) == best + 2 < 40
    assert moved(weights, weights_at_best) == set()


@pytest.mark.parametrize(
    "setting",
    ["strategy.loss=mse", "strategy.schedule=cosine", "strategy.class_weights=balanced", "optimizer.weight_decay=9",
     "strategy.label_smoothing=0.3", "strategy.flips=[vertical]", "optimizer=sgd", "optimizer=rmsprop"],
)  # fmt: skip
def test_each_training_setting_has_an_effect(setting):
    _, _, plain = fit("strategy=tft", "optimizer.lr=0.01")
    _, _, changed = fit("strategy=tft", "optimizer.lr=0.01", setting)

    assert moved(plain, changed)


def test_a_second_stage_goes_on_with_the_first_ones_head():
    stage = "{kind:train,output:pool,frozen:%s,optimizer:{lr:%s}}"
    first, _, _ = fit(f"strategy.stages=[{stage % ('pool', 0.1)}]")
    both, _, _ = fit(f"strategy.stages=[{stage % ('pool', 0.1)},{stage % ('top', 1e-12)}]")

    torch.testing.assert_close(both.next.head[1].state_dict(), first.next.head[1].state_dict())
    assert [point["epoch"] for point in both.curve] == [1, 2, 3, 4]


def test_dropout_from_bits_drops_half_and_keeps_the_mean():
    torch.manual_seed(0)
    layer = DropoutLinear(1001, 1, dropout=0.5)
    torch.nn.init.ones_(layer.weight)
    torch.nn.init.zeros_(layer.bias)
    sums = layer(torch.ones(2000, 1001)).detach()

    assert sums.mean() == pytest.approx(1001, rel=0.005)
    assert sums.std() == pytest.approx(1001**0.5, rel=0.1)


@pytest.mark.parametrize("words", [["augment.live=true", "augment.rotation=20"], ["strategy.patience=9"]])
def test_a_training_that_is_broken_off_goes_on_to_the_same_result(train, monkeypatch, words):
    monkeypatch.setenv("TLRUN_CHECKPOINT_SECONDS", "0")
    words = ["strategy=finetune", "strategy.dropout=0.3", "epochs=4", "batch_size=8", "cv.fold=0", *words]
    steps, step = [], Classifier.training_step

    def counted(module, batch):
        steps.append(module.epoch)
        step(module, batch)
        if module.epoch > 2 and breaking:
            raise RuntimeError("the power went")

    monkeypatch.setattr(Classifier, "training_step", counted)
    breaking = True
    assert train(*words, "out=broken").status == 1
    breaking = False
    steps.clear()
    resumed = train(*words, "out=broken")

    assert steps[0] == 2
    whole = train(*words)
    assert resumed.probabilities.equals(whole.probabilities)
    assert resumed.summary["folds"][0]["curve"] == whole.summary["folds"][0]["curve"]
    assert not list(resumed.run.glob(".training*"))


@pytest.mark.parametrize(
    "words", [["strategy=tft", "strategy.flips=[vertical]"], ["strategy=finetune", "curves.every=2"]]
)
def test_bursts_of_steps_change_neither_weights_nor_curve(monkeypatch, words):
    together, _, weights = fit(*words)
    monkeypatch.setattr("tlrun.stages.datamodule._BURST_BYTES", 0)
    singly, _, single_weights = fit(*words)

    assert moved(weights, single_weights) == set()
    assert together.curve == singly.curve


def test_frozen_batch_norm_keeps_its_statistics():
    _, before, after = fit("strategy=finetune", "strategy.batch_norm=frozen", "strategy.patience=5")

    assert "bn1.weight" in moved(before, after)
    assert not [name for name in moved(before, after) if "running" in name]


def test_an_svm_is_not_calibrated_on_samples_that_its_layers_were_tuned_on():
    tuned, frozen = (fit("strategy=iris_svm", f"strategy.frozen={cut}")[0].model.head for cut in ("top", "pool"))

    assert (tuned.weights.tolist(), tuned.offsets.tolist()) == ([1], [0, 0])
    assert frozen.weights.tolist() != [1]
