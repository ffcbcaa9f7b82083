import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from support import picture

from tlrun.explaining.maps import activation_map
from tlrun.saved.opening import SavedModel

VIT = ("backbone.name=test_vit", "backbone.size=64")
CORNERS = [(8, 8), (8, 40), (40, 8), (40, 40)]


def with_patch(seed, corner):
    image = picture(seed, side=64)
    if corner:
        image.paste(Image.fromarray(np.indices((16, 16)).sum(0).astype(np.uint8) // 2 % 2 * 255), corner[::-1])
    return image


@pytest.fixture
def planted(tmp_path):
    for number in range(48):
        (folder := tmp_path / "planted" / ["plain", "patch"][number % 2]).mkdir(parents=True, exist_ok=True)
        with_patch(number, CORNERS[number // 2 % 4] if number % 2 else None).save(folder / f"{number}.png")
    (tmp_path / "new").mkdir()
    for number, corner in enumerate(CORNERS):
        with_patch(100 + number, corner).save(tmp_path / "new" / f"{number}.png")
    return "dataset=folder", "dataset.path=planted", "cv=holdout", "backbone.size=64"


@pytest.mark.parametrize(
    "words",
    [
        ["strategy=probe", "strategy.flips=[horizontal]"],
        ["strategy=probe", *VIT],
        ["strategy=svm"],
        ["strategy=finetune", "epochs=15", "batch_size=8", "optimizer.lr=0.02", *VIT],
    ],
    ids=" ".join,
)
def test_the_map_finds_a_planted_patch(train, tlrun, planted, tmp_path, words):
    done = tlrun("explain", train(*planted, *words).run, "new", "--to", "maps", "--class", "patch")

    assert done.status == 0, done.stderr
    for name, corner in zip(pd.read_csv("maps/maps.csv")["map"], CORNERS, strict=True):
        cells = np.load((tmp_path / "maps" / name).with_suffix(".npy"))
        peak = np.unravel_index(cells.argmax(), cells.shape)
        assert [place >= 7 for place in peak] == [place >= 32 for place in corner]


def test_the_map_changes_when_the_head_is_randomised(train, planted):
    (part,) = SavedModel(train(*planted).run).parts
    views = [(part.predictor, with_patch(100, CORNERS[0]))]
    trained = activation_map(views, target=0)
    head = part.predictor.members[0][1].head
    likeness = []

    for seed in range(8):
        signs = torch.randn(head.weight.shape, generator=torch.Generator().manual_seed(seed)).sign()
        head.weight.data = head.weight.data.abs() * signs
        likeness.append(np.corrcoef(trained.ravel(), activation_map(views, target=0).ravel())[0, 1])

    assert abs(np.mean(likeness)) < 0.5


def test_a_named_layer_is_drawn_and_a_wrong_name_is_refused(train, tlrun, planted, tmp_path):
    run = train(*planted).run

    assert tlrun("explain", run, "new/0.png", "--to", "maps", "--layer", "layer1", "--layer", "pool").status == 0

    for name in ["first-filters.png", "layer-layer1/learned.png", "layer-layer1/0000-new_0_png.png"]:
        assert len(Image.open(tmp_path / "maps" / name).getcolors(10**6)) > 50
    assert "Did you mean layer2" in tlrun("explain", run, "new", "--to", "maps", "--layer", "layr2").stderr
    assert "Did you mean patch" in tlrun("explain", run, "new", "--to", "maps", "--class", "pach").stderr
