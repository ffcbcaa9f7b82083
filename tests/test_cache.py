import subprocess
import sys
from collections import Counter
from subprocess import PIPE

import numpy as np
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import picture

from tlrun.cache import Cache
from tlrun.files import replacing
from tlrun.hashing import digest
from tlrun.models.prefix import Prefix

TFT = ("strategy=tft", "epochs=2", "precision=32")


@pytest.fixture
def computed(monkeypatch):
    """How often each picture went through a prefix since the count was cleared."""
    seen, run = Counter(), Prefix.outputs

    def counting(self, pictures, *rest):
        seen.update(each.digest for each in pictures)
        return run(self, pictures, *rest)

    monkeypatch.setattr(Prefix, "outputs", counting)
    return seen


def shards(tmp_path):
    return sorted(tmp_path.glob("cache/features/*/*.safetensors"))


def test_later_commands_compute_only_a_changed_image(train, images, computed):
    train(*TFT)
    assert len(computed) == 30
    computed.clear()

    picture(99).save(next(images.glob("ill/*.png")))
    cached = train(*TFT, "optimizer=sgd")
    assert len(computed) == 1
    np.testing.assert_array_equal(cached.probabilities, train(*TFT, "optimizer=sgd", "cache=false").probabilities)


@pytest.mark.parametrize("order", ["'strategy=probe','strategy=attention'", "'strategy=attention','strategy=probe'"])
@pytest.mark.parametrize("network", [(), ("backbone.name=test_vit",)])
def test_one_pass_for_two_layers_gives_what_a_pass_for_each_gives(train, monkeypatch, computed, network, order):
    words = (*network, "tune.keep=blend", f"tune.candidates=[{order}]", "cache=false")
    together, count = train(*words), computed.total()

    computed.clear()
    monkeypatch.setattr("tlrun.features.FeatureStore.expect", lambda self, reads: None)
    np.testing.assert_array_equal(train(*words).probabilities, together.probabilities)
    assert (count, computed.total()) == (30, 60)


@pytest.mark.parametrize("changed", ["conv1.0.weight", "bn1.running_mean"])
def test_changed_weights_under_the_same_name_miss_the_cache(train, tmp_path, computed, changed):
    state = timm.create_model("test_resnet").state_dict()
    words = (f"backbone.weights={tmp_path / 'mine.pth'}", "out=same")
    torch.save(state, tmp_path / "mine.pth")
    train(*words)
    computed.clear()

    state[changed].view(-1)[0] += 1
    torch.save(state, tmp_path / "mine.pth")
    assert len(train(*words).runs) == 2
    assert len(computed) == 30


@pytest.mark.parametrize("change", ["backbone.size=48", "strategy.frozen=layer1", "strategy.flips=[both]", "seed=1"])
def test_whatever_changes_the_features_misses_the_cache(train, computed, change):
    train(*TFT)
    computed.clear()
    train(*TFT, change)

    assert len(computed) == 30


@given(st.lists(st.binary(max_size=2), max_size=3), st.lists(st.binary(max_size=2), max_size=3))
def test_digests_are_equal_only_for_equal_parts(some, others):
    assert (digest(*some) == digest(*others)) == (some == others)


@pytest.mark.parametrize("damage", [lambda data: data[:-50], lambda data: data[:-50] + b"x" * 50, lambda data: b""])
def test_a_damaged_shard_is_computed_again(train, tmp_path, damage):
    clean = train(*TFT).probabilities
    for shard in shards(tmp_path):
        data = shard.read_bytes()
        shard.unlink()
        shard.write_bytes(damage(data))

    np.testing.assert_array_equal(train(*TFT).probabilities, clean)


def test_without_any_room_the_prefix_runs_live_with_the_same_result(train, tmp_path, monkeypatch):
    with monkeypatch.context() as scarce:
        scarce.setenv("TLRUN_CACHE_GB", "0")
        scarce.setattr("tlrun.features.MEMORY_BUDGET", 0)
        live = train(*TFT).probabilities
        assert not shards(tmp_path)

    np.testing.assert_array_equal(live, train(*TFT).probabilities)


def test_the_oldest_shards_give_way_to_keep_the_budget(train, tmp_path, monkeypatch):
    train(*TFT)
    oldest, budget = shards(tmp_path), 1.5 * Cache().size()
    monkeypatch.setenv("TLRUN_CACHE_GB", str(budget / 1e9))
    train(*TFT, "seed=1")

    assert Cache().size() <= budget
    assert set(oldest) - set(shards(tmp_path))
    assert set(shards(tmp_path)) - set(oldest)


def test_clearing_leaves_other_files_in_the_folder(train, tlrun, tmp_path):
    train(*TFT)
    (tmp_path / "cache" / "thesis.txt").write_text("mine")
    assert ": 0.0 MB" not in tlrun("cache").stdout

    assert ": 0.0 MB" in tlrun("cache", "clear").stdout
    assert (tmp_path / "cache" / "thesis.txt").exists()


HOLD = """
import sys
from tlrun.cache import Cache
with Cache().claim("key", "abcd", 2) as claimed:
    print(*claimed, flush=True)
    sys.stdin.read()
"""


def test_workers_claim_different_pictures_and_a_dead_one_blocks_no_one():
    cache = Cache()
    assert cache.make_room(1)
    with subprocess.Popen([sys.executable, "-c", HOLD], stdin=PIPE, stdout=PIPE, text=True) as other:
        assert other.stdout.readline() == "a b\n"
        with cache.claim("key", "abcd", 4) as claimed, cache.claim("other key", "ab", 4) as elsewhere:
            assert (claimed, elsewhere) == (["c", "d"], ["a", "b"])
        other.kill()

    with cache.claim("key", "abcd", 4) as claimed:
        assert claimed == ["a", "b", "c", "d"]


def test_a_cache_with_room_is_not_searched_again(train, monkeypatch):
    train(*TFT)
    monkeypatch.setattr(Cache, "_files", lambda *details: pytest.fail("the cache was searched"))

    assert train(*TFT, "seed=1").status == 0


def test_a_write_removes_what_a_killed_one_left_but_not_what_is_being_written(tmp_path):
    script = "import os, pathlib, tlrun.files as f\nwith f.replacing(pathlib.Path('dead')): os._exit(0)"
    with replacing(tmp_path / "slow") as slow:
        slow.write_text("whole")
        subprocess.run([sys.executable, "-c", script], check=True)
        assert len(list(tmp_path.glob("*.partial"))) == 2
    with replacing(tmp_path / "later") as later:
        later.touch()

    assert sorted(path.name for path in tmp_path.iterdir()) == ["later", "slow"]


def test_an_image_that_changes_during_a_run_is_not_cached_as_the_earlier_one(train, images, monkeypatch):
    file = next(images.glob("ill/*.png"))
    earlier, outputs = file.read_bytes(), Prefix.outputs
    with monkeypatch.context() as patch:
        patch.setattr(Prefix, "outputs", lambda *given: picture(99).save(file) or outputs(*given))
        assert "changed during the run" in train().stderr
    file.write_bytes(earlier)

    assert train().probabilities.equals(train("cache=false").probabilities)
