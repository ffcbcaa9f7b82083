"""Drawn folds keep groups whole and classes even, and are refused only where no split could serve."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tlrun.config.cv import Holdout, KFold
from tlrun.data.partition import inner_folds, inner_holdout
from tlrun.data.samples import Samples
from tlrun.data.splits import split
from tlrun.errors import InputError

SEEDS = st.integers(0, 999)
CVS = st.sampled_from(
    [KFold(folds=2), KFold(folds=3), KFold(folds=5), Holdout(test_share=0.2), Holdout(test_share=0.6)]
)


def samples_of(labels, groups=None):
    ids = list(map(str, range(len(labels))))
    return Samples(name="", ids=ids, pictures=ids, labels=list(labels), groups=groups)


@st.composite
def grouped(draw, most=6):
    """Groups of very different sizes, each with one class or several."""
    member = st.dictionaries(st.sampled_from("abcd"), st.sampled_from([1, 2, 5, 40]), min_size=1, max_size=3)
    groups = draw(st.lists(member, min_size=2, max_size=most))
    rows = [(label, str(at)) for at, group in enumerate(groups) for label, count in group.items() for _ in range(count)]
    return samples_of(*zip(*rows, strict=True))


def can_be_split(samples, cv):
    classes = [set(samples.targets[samples.units == unit]) for unit in sorted(set(samples.units))]
    parts, tested = (cv.folds, cv.folds) if isinstance(cv, KFold) else (2, 1)
    return any(
        len(set(deal)) == parts
        and all(
            len({*each for each, at in zip(classes, deal, strict=True) if at != part}) == len(samples.classes)
            for part in range(tested)
        )
        for deal in itertools.product(range(parts), repeat=len(classes))
    )


@settings(max_examples=150)
@given(grouped(), CVS, SEEDS)
def test_a_split_is_refused_only_if_none_exists_and_no_group_crosses(samples, cv, seed):
    if not can_be_split(samples, cv):
        with pytest.raises(InputError):
            split(samples, cv, seed)
        return
    folds = split(samples, cv, seed).folds

    for fold in folds:
        assert len(fold.test)
        assert sorted([*fold.train, *fold.test]) == list(range(len(samples)))
        assert not set(samples.units[fold.train]) & set(samples.units[fold.test])
    if isinstance(cv, KFold):
        assert sorted([*fold.test for fold in folds]) == list(range(len(samples)))


@given(st.lists(st.integers(2, 60), min_size=2, max_size=5), st.integers(2, 10), SEEDS)
def test_folds_of_single_samples_differ_by_one_at_most(counts, folds, seed):
    assume(sum(counts) >= folds)
    samples = samples_of(np.repeat(list("abcde")[: len(counts)], counts))
    tests = [fold.test for fold in split(samples, KFold(folds=folds), seed).folds]

    assert np.ptp([np.bincount(samples.targets[test], minlength=len(counts)) for test in tests], axis=0).max() <= 1
    assert np.ptp([len(test) for test in tests]) <= 1


@given(st.lists(st.integers(5, 60), min_size=2, max_size=5), st.sampled_from([0.1, 0.2, 0.3, 0.4]), SEEDS)
def test_a_holdout_has_its_share_of_every_class(counts, share, seed):
    samples = samples_of(np.repeat(list("abcde")[: len(counts)], counts))
    (fold,) = split(samples, Holdout(test_share=share), seed).folds

    assert np.abs(np.bincount(samples.targets[fold.test], minlength=len(counts)) - share * np.array(counts)).max() <= 1


@given(SEEDS)
def test_groups_of_uneven_size_give_even_folds_and_repeats_that_differ(seed):
    groups = np.repeat(np.arange(30), np.random.default_rng(seed).integers(3, 20, 30))
    samples = samples_of((groups % 2).astype(str), groups.astype(str))
    folds = split(samples, KFold(folds=5, repeats=3), seed).folds

    shares = [np.bincount(samples.targets[fold.test], minlength=2) / np.bincount(samples.targets) for fold in folds]
    assert np.abs(np.array(shares) - 0.2).max() < 0.1
    assert len({fold.test.tobytes() for fold in folds}) > 12


@given(grouped(most=12), SEEDS)
def test_inner_splits_keep_units_whole_and_every_class_trained(samples, seed):
    masks = inner_folds(samples.targets, samples.units, 3, seed)
    if can_be_split(samples, Holdout(test_share=0.2)):
        masks.append(inner_holdout(samples.targets, samples.units, 0.2, seed))

    for mask in masks:
        assert not set(samples.units[mask]) & set(samples.units[~mask])
        assert set(samples.targets[~mask]) == set(samples.targets)


def test_a_class_in_one_group_is_refused_with_its_counts():
    with pytest.raises(InputError, match="class b, which has 3 samples in 1 groups"):
        split(samples_of("aabbb", list("12333")), KFold(folds=2), 0)


def table(images, *words):
    return ("dataset=table", f"dataset.path={images / 'index.csv'}", "dataset.group=who", *words)


def test_given_folds_are_used_as_they_are(train, images):
    rows = train(*table(images, "dataset.fold=part")).predictions

    assert (
        rows.set_index("sample")["fold"].to_dict()
        == pd.read_csv(images / "index.csv", index_col="path")["part"].to_dict()
    )


def test_each_site_is_left_out_in_turn(train, refusal, images):
    index = pd.read_csv(images / "index.csv", dtype=str)
    sites = {"0": "Oslo", "1": "Bonn", "2": "Lyon"}
    index.assign(site=index["part"].map(sites), scanner=["A", "B"] * 15).to_csv(images / "index.csv", index=False)
    done = train(*table(images, "cv=leave_out", "cv.column=site"))

    names = done.summary["split"]["names"]
    tested = {row.sample: names[row.fold] for row in done.predictions.itertuples()}
    assert tested == index.set_index("path")["part"].map(sites).to_dict()
    assert "These groups lie in more than one" in refusal(*table(images, "cv=leave_out", "cv.column=scanner"))


@given(st.lists(st.integers(4, 12), min_size=2, max_size=4), st.integers(1, 8), SEEDS, st.booleans())
def test_subsets_are_nested_and_leave_the_test_side_alone(counts, most, seed, in_groups):
    labels = [str(label) for label, count in enumerate(counts) for _ in range(count)]
    samples = samples_of(labels, [str(at // 2) for at in range(len(labels))] if in_groups else None)
    small, large, whole = (split(samples, KFold(folds=2, per_class=n), seed).folds for n in (most, most + 1, None))

    for few, more, every in zip(small, large, whole, strict=True):
        assert set(few.train) <= set(more.train) <= set(every.train)
        assert few.test.tolist() == more.test.tolist() == every.test.tolist()
        available = np.bincount(samples.targets[every.train])
        assert np.bincount(samples.targets[few.train]).tolist() == np.minimum(available, most).tolist()


def test_a_subset_takes_whole_groups_first_and_a_short_class_is_named():
    samples = samples_of("a" * 40 + "b" * 8, [str(at // 4) for at in range(48)])
    made = split(samples, KFold(folds=2, per_class=8), seed=0)

    assert [len({samples.groups[at] for at in fold.train}) for fold in made.folds] == [3, 3]
    assert "b (4)" in made.notes[-1]
