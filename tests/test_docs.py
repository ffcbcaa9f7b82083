"""Runs the commands that the manual shows, on simulated files of the names that it uses, with the tiny network."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scans
from support import TINY, picture, write_images

from tlrun import commands

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
# These need a cluster, a browser, downloads, or a paper's real data. Their settings are checked, and they are not run.
CHECKED_ALONE = re.compile(r"paper=|hydra/launcher|nanopore/|colorectal/|scgrn|efficientnet")
TESTED_ELSEWHERE = ("ui", "fetch", "simulate", "completion")


def shown(page):
    blocks = re.findall(r"^    (tlrun .*)", page.read_text().replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True)[1:] for line in blocks]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if heading else []
        assert not heading or heading in [re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if shown(page)], ids=lambda page: page.stem)
def test_the_commands_work(page, tlrun, tmp_path, monkeypatch):
    monkeypatch.setenv("TLRUN_CONF", "")
    write_files(page, tmp_path)
    run = None
    for words in shown(page):
        verb = words[0] if words[0] in commands.verbs() else None
        if verb in TESTED_ELSEWHERE:
            continue
        if not verb and CHECKED_ALONE.search(" ".join(words)):
            words = [*(re.sub(r"=HZ$", "=100", word) for word in words if "=RUN" not in word), "--cfg"]
        elif verb in (None, "check"):
            own = any(word in ("backbone=sda", "backbone.weights=RUN") for word in words)
            words = [
                *words,
                *TINY * (not own),
                "epochs=1",
                "cv.folds=2",
                *FILTER * any("rknet" in word for word in words),
            ]
        elif verb == "slices":
            words = [*words, *FILTER]
        if not run and (verb == "sync" or any(word.endswith("RUN") for word in words)):
            run = tlrun("dataset=folder", "dataset.path=public", *TINY, "cv=holdout").run

        done = tlrun(*(word.replace("RUN", str(run)) for word in words))

        assert done.status == 0, f"{words}: {done.stderr}"
        if not verb and (folder := re.search(r"^(?:Best|Results): (.*runs/.+)", done.stdout, re.MULTILINE)):
            run = folder[1]


@pytest.mark.slow
def test_the_python_example_works(tlrun, tmp_path):
    write_files(page := ROOT / "docs" / "python.md", tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    names = {}

    exec(code.replace('backbone="resnet18"', f"*{TINY}"), names)

    assert (len(names["results"]), len(names["labels"]), len(names["features"])) == (2, 4, 30)


FILTER = ("selection.network=cnn", "selection.weights=random")


def write_files(page, root):
    for name, text in re.findall(r"```yaml\n(?=(?:# @.*\n)?# (my-conf/\S+))(.*?)```", page.read_text(), re.DOTALL):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    if page.stem in ("volumes", "selection", "rknet"):
        scans.write_scans(root / "scans")
        table = pd.read_csv(root / "scans" / "index.csv").assign(slices="2-3")
        table.assign(path="scans/" + table["path"], mask="scans/" + table["mask"]).to_csv("index.csv", index=False)
        return
    table = pd.read_csv(write_images(root / "scans") / "index.csv", dtype=str)
    path, who, site = "scans/" + table["path"], table["who"], np.where(table["part"] == "2", "south", "north")
    named = {"path": path, "image": path, "diagnosis": table["label"], "patient": who, "slide": who, "site": site}
    table[["label"]].assign(**named).to_csv("index.csv", index=False)
    np.savez("cells.npz", images=[picture(number) for number in range(8)], labels=[0, 1] * 4)
    for seed, folder in enumerate(["public", "other-hospital", "new-images", "eeg"]):
        for number, label in enumerate(["healthy", "ill"] * (5 if folder == "public" else 2)):
            (place := root / folder / label).mkdir(parents=True, exist_ok=True)
            if folder == "eeg":
                np.save(place / f"{number}.npy", np.random.default_rng(number).normal(size=1500))
            else:
                picture([7, seed, number]).save(place / f"{number}.png")
