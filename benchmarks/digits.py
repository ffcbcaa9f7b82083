"""Transfer between USPS and MNIST by ATDL and its baselines, and what a small network's step costs."""

import argparse
import functools
import itertools
import json
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import torch
from scipy import stats

from benchmarks.harness import DATA, row
from tlrun import process, run, strategy
from tlrun.config import jobs, overrides
from tlrun.data.images import ImageArray
from tlrun.features import FeatureStore
from tlrun.models import small
from tlrun.models.compute import settle
from tlrun.plan import Plan, distinct_plans
from tlrun.report.comparison import holm
from tlrun.stages import datamodule
from tlrun.stages.base import Lesson

FILES = {"usps": DATA / "usps" / "train.npz", "mnist": DATA / "mnist" / "test.npz"}
SIZES = {"mnist": (5, 20, 100), "usps": (5,)}  # training samples a class, for each target
STEPS, BATCH = 800, 10
METHODS = ("atdl", "atdl_plain", "atdl_untuned", "atdl_new_output", "atdl_adapter", "atdl_svm", "atdl_two_phase",
           "atdl_same_labels", "atdl_full", "atdl_pca_linear", "atdl_pca_gaussian")  # fmt: skip
COMMON = "dataset=arrays backbone=sda backbone.size=16 optimizer=sgd optimizer.momentum=0.99 cv=holdout"
SOURCE = "strategy=atdl_source optimizer.lr=0.01 epochs=30 batch_size=100 cv.test_share=0.1"
TARGET = f"batch_size={BATCH} tune.optimizer.lr=0.001,0.01,0.05 tune.folds=2 curves.every=200 model=none"


def trained(lines: list[list[str]]) -> Iterator[tuple[Plan, float]]:
    """Each job, and its processor time. MLflow is left out."""
    typed = [job for words in lines for job in overrides.grid(overrides.parse(words, sweep=False))]
    plans = distinct_plans([jobs.job(each) for each in typed])
    store = FeatureStore(plans[0].compute, cache=None)
    for plan in plans:
        start = time.process_time()
        run.run(plan, store)
        yield plan, time.process_time() - start


def transfer(out: Path, source: str, target: str, seed: int) -> list[dict]:
    common = [*COMMON.split(), f"seed={seed}"]
    ((first, seconds),) = trained([[*common, *SOURCE.split(), f"dataset.path={FILES[source]}", f"out={out}/sources"]])
    common += [*TARGET.split(), f"dataset.path={FILES[target]}", f"backbone.weights={first.folder.path}"]
    lines = [
        [*common, f"strategy={method}", f"cv.per_class={size}", f"epochs={STEPS * BATCH // (10 * size)}", f"out={out}"]
        for size, method in itertools.product(SIZES[target], METHODS)
    ]
    records = []
    for plan, spent in [(first, seconds), *trained(lines)]:
        summary = plan.folder.summary()
        (fold,) = summary["folds"]
        records.append(
            {"target": target, "seed": seed, "size": plan.job.config.cv.per_class, "seconds": spent}
            | {"method": summary["settings"]["strategy"], "accuracy": summary["metrics"]["accuracy"]}
            | fold.get("relations", {}).get("distance", {})
            | fold["choices"]
        )
    return records


def show(records: pd.DataFrame) -> None:
    targets = records.dropna(subset="size")
    scores = targets.pivot(index=["target", "size", "seed"], columns="method", values="accuracy")
    columns = {}
    for (target, size), seeds in scores.groupby(["target", "size"]):
        p = holm(np.array([stats.ttest_rel(seeds[method], seeds["atdl"]).pvalue for method in METHODS[1:]]))
        columns[f"to {target}, {size:g}"] = [
            f"{seeds[method].mean():.3f} ± {seeds[method].std():.3f}{'*' * int(adjusted < 0.05)}"
            for method, adjusted in zip(METHODS, [1, *p], strict=True)
        ]
    print(f"\nAccuracy over {records['seed'].nunique()} seeds. *: differs from atdl (paired t-test, Holm's p < 0.05)\n")
    row("", *columns, "processor seconds")
    row(*["---"] * (len(columns) + 2))
    for place, method in enumerate(METHODS):
        seconds = targets.loc[targets["method"] == method, "seconds"].median()
        row(f"`{method}`", *(cells[place] for cells in columns.values()), f"{seconds:.1f}")

    print("\nRepulsion\n")
    row("", "gain in accuracy [95% interval]", "p", "Eq. 8 before", "after")
    row(*["---"] * 5)
    distances = targets[targets["method"] == "atdl"].groupby(["target", "size"])[["before", "after"]].mean()
    for (target, size), seeds in scores.groupby(["target", "size"]):
        test = stats.ttest_rel(seeds["atdl"], seeds["atdl_plain"])
        gain = "{:+.3f} [{:+.3f}, {:+.3f}]".format(
            (seeds["atdl"] - seeds["atdl_plain"]).mean(), *test.confidence_interval()
        )
        row(f"to {target}, {size:g}", gain, f"{test.pvalue:.3f}", *distances.loc[target, size].round(2))
    sources = records[records["size"].isna()].groupby("target")["accuracy"].mean().round(3).to_dict()
    print(
        f"\nThe sources' own accuracy, by target: {sources}. In all: {records['seconds'].sum():.0f} processor seconds."
    )


def step_costs(width: int, batch: int, epochs: int) -> list[float]:
    """Milliseconds: the set-up, a step, a step that Lightning is handed alone, and a step of a bare loop."""
    with np.load(FILES["usps"]) as file:
        images, labels = file["images"][:1000], file["labels"][:1000].astype(int)
    words = f"{COMMON} dataset.path=. strategy=atdl_new_output batch_size={batch} backbone.options.width={width}"
    (typed,) = overrides.grid(overrides.parse([*words.split(), "optimizer.lr=1e-4"], sweep=False))
    short, long = (jobs.job(typed | {"epochs": count}) for count in (1, 1 + epochs))
    store = FeatureStore(settle(short), cache=None)
    lesson = Lesson(list(map(ImageArray, images)), labels, np.arange(1000), 10, 0, store)
    steps = epochs * 1000 // batch

    def least(work: Callable[[], object]) -> float:
        return 1000 * min(timeit.repeat(work, timer=time.process_time, repeat=3, number=1))

    def set_up_and_step() -> tuple[float, float]:
        first, second = (least(functools.partial(strategy.fit, job.recipes[0], lesson, 0)) for job in (short, long))
        step = (second - first) / steps
        return first - step * 1000 / batch, step

    network = small.create(short.config.backbone)
    optimizer = torch.optim.SGD(network.parameters(), lr=1e-4, momentum=0.99, fused=True)
    inputs, goals = torch.tensor(images)[:, None].expand(-1, 3, -1, -1) / 255, torch.eye(10)[labels]

    def bare_loop() -> None:
        for positions in torch.randint(1000, (steps, batch)):
            optimizer.zero_grad()
            (network(inputs[positions]) - goals[positions]).square().sum(1).mean().backward()
            optimizer.step()

    together = set_up_and_step()
    with mock.patch.object(datamodule, "_BURST_BYTES", 0):
        return [*together, set_up_and_step()[1], least(bare_loop) / steps]


def profile() -> None:
    row("width, batch", "set-up", "a step", "one at a time", "a bare loop", "against the bare loop")
    for width, batch, epochs in [(100, 10, 10), (1000, 100, 5)]:
        costs = step_costs(width, batch, epochs)
        row(f"{width}, {batch}", *(f"{cost:.3g} ms" for cost in costs), f"{costs[1] / costs[3]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, help="where the runs are kept; without it, steps are timed")
    parser.add_argument("--seeds", type=int, default=5, help="how many (default 5)")
    options = parser.parse_args()
    process.configure()
    if options.out is None:
        profile()
        return
    records = []
    for seed, (source, target) in itertools.product(range(options.seeds), itertools.permutations(FILES)):
        if not (file := options.out / f"{target}-{seed}.json").exists():
            file.write_text(json.dumps(transfer(options.out, source, target, seed)))
        records += json.loads(file.read_text())
    show(pd.DataFrame(records))


if __name__ == "__main__":
    main()
