import numpy as np
import pandas as pd
import pytest
from support import picture

from tlrun.config.schema import Augment
from tlrun.data.images import ImageArray
from tlrun.stages.augmentation import RandomView
from tlrun.stages.base import Lesson

CHANGES = ("augment.rotation=30", "augment.colour=0.2", "augment.views=2")


@pytest.mark.parametrize("change", [{"mirror": ("vertical",)}, {"rotation": 20}, {"shift": 0.2}, {"colour": 0.3}])
def test_views_differ_and_can_be_drawn_again(change):
    original = ImageArray(np.asarray(picture(0)))

    def views():
        return [RandomView(original, Augment(**change), number).load().tobytes() for number in range(8)]

    assert views() == views()
    assert len(set(views())) > 1
    assert original.load().tobytes() == picture(0).tobytes()


def test_no_inner_fold_parts_a_view_from_its_picture():
    pictures = [ImageArray(np.asarray(picture(number))) for number in range(12)]
    lesson = Lesson(pictures, np.arange(12) % 2, np.arange(12), classes=2, seed=0, store=None)
    augmented = lesson.augmented(Augment(rotation=10, views=2, angles=(15,)))
    source = np.array([getattr(view, "picture", view).digest for view in augmented.pictures])

    assert len(source) == 48
    assert len(masks := augmented.held_out_masks(3)) == 3
    assert all(set(source[mask]).isdisjoint(source[~mask]) for mask in masks)


@pytest.mark.parametrize("words", [["probe"], ["svm"], ["tfe"], ["tft", "augment.live=true"]], ids=" ".join)
def test_every_strategy_trains_on_views_and_is_tested_on_originals(train, words):
    settings = (f"strategy={words[0]}", *words[1:], "epochs=2", "precision=32")
    plain, augmented = train(*settings), train(*settings, *CHANGES)
    alone = train(*settings, *CHANGES, "cv.fold=2", "cache=false").probabilities

    pd.testing.assert_index_equal(plain.probabilities.index, augmented.probabilities.index)
    assert not np.allclose(plain.probabilities, augmented.probabilities, rtol=0, atol=1e-7)
    np.testing.assert_allclose(alone, augmented.probabilities.loc[alone.index], atol=1e-5)


def test_turned_copies_are_tested_on_only_under_the_published_protocol(train):
    strict = train("augment.angles=[15,30]")
    published = train("augment.angles=[15,30]", "protocol=published")

    assert len(strict.predictions) == 30
    rows = published.predictions
    assert len(rows) == 90
    assert rows.groupby(rows["sample"].str.partition("@")[0])["fold"].nunique().max() > 1
    assert "may leak" in published.stdout
