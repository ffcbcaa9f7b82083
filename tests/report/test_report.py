"""`tlrun report`, and the table that ends a command."""

import html
import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from support import picture, write_images

AWKWARD = ("<b>", "50%_x", "=1+1", "$\\frac$ & [β]|*a*")


def table(out, name):
    return pd.read_csv(out / "report" / f"{name}.csv", keep_default_na=False)


@pytest.fixture
def awkward(train, tlrun, tmp_path):
    """The report of two runs whose class names are markup."""
    index = write_images(tmp_path / "awkward", classes="abcd") / "index.csv"
    rows = pd.read_csv(index, dtype=str)
    rows.assign(label=rows["label"].map(dict(zip("abcd", AWKWARD, strict=True)))).to_csv(index, index=False)
    out = train("-m", "dataset=table", f"dataset.path={index}", "strategy=probe,tfe", "epochs=2").out
    assert tlrun("report", out).status == 0
    return out / "report"


def test_a_sweep_ends_in_a_report_that_stands_alone(train, tlrun, images):
    data = ("dataset=table", f"dataset.path={images / 'index.csv'}", "dataset.group=who", "out=out")
    swept = train("-m", *data, "strategy=probe,tfe", "epochs=1,2,3")
    train(*data, "seed=1")
    train(*data, "strategy=svm", "cv.fold=0")
    train(*data, "strategy=tft", "optimizer=sgd", "optimizer.lr=1e30", "epochs=3")
    assert re.search(r"probe +\d\.\d+ \[\d\.\d+, \d\.\d+\].*random weights", swept.stdout)
    assert "Bias-corrected" in swept.stdout

    assert tlrun("report", "out", "--thumbnails", "--score", "auroc").status == 0
    out, report = swept.out, swept.out / "report"
    ranking, pairs = table(out, "ranking"), table(out, "comparisons")
    assert len(ranking) == 5
    assert ranking["AUROC"].is_monotonic_decreasing
    assert len(pairs) == 6
    assert not any("seed=1" in name for name in [*pairs["run"], *pairs["against"]])
    assert sorted(state.split()[0] for state in table(out, "unfinished")["state"]) == ["failed", "partial:"]
    assert set(table(out, "groups")["groups"]) == {10}
    assert set(table(out, "by-part")["value"]) == {0, 1, 2}
    assert "penalty" in set(table(out, "choices")["choice"])
    assert len(table(out, "sensitivity")) == 5
    for file in report.glob("*.csv"):
        for suffix in (".csv", ".md", ".tex"):
            assert "random weights" in file.with_suffix(suffix).read_text() or file.stem == "unfinished"
    figures = {"ranking", "accuracy", "confusion", "roc-pr-calibration", "training", "times", "trend-epochs"}
    assert {file.stem for file in report.glob("*.png")} == {file.stem for file in report.glob("*.pdf")} == figures
    page = (report / "index.html").read_text()
    assert set(re.findall(r'(?:src|href)="(#|\w+:?)', page)) == {"#", "data:"}
    assert "stratified 3-fold cross-validation, with each group kept" in page


def test_other_data_is_ranked_apart_and_stale_files_go(train, tlrun, images):
    out = train("out=out", "strategy=tfe", "epochs=1").out
    tlrun("report", out, "--thumbnails")
    assert "data:image/jpeg" in (out / "report" / "index.html").read_text()
    (out / "report" / "mine.txt").touch()
    picture(99).save(next(images.glob("ill/*.png")))
    assert "has changed" in tlrun("report", out, "--thumbnails").stderr

    train("out=out", "strategy=tfe", "epochs=1")
    tlrun("report", out)
    assert sorted(file.name for file in out.glob("report/*ranking.csv")) == [
        "images-2-ranking.csv",
        "images-ranking.csv",
    ]
    assert (out / "report" / "mine.txt").exists()
    assert "data:image/jpeg" not in (out / "report" / "index.html").read_text()


def test_class_names_stay_text(awkward):
    page = (awkward / "index.html").read_text()
    markdown = MarkdownIt().enable("table").render((awkward / "classes.md").read_text())

    for name in AWKWARD:
        assert f">{html.escape(name)}</td>" in page
        assert f">{html.escape(name)}</td>" in markdown
    assert set(table(awkward.parent, "classes")["class"]) == {"'=1+1", *AWKWARD} - {"=1+1"}
    assert r"50\%\_x" in (awkward / "classes.tex").read_text()


def test_bad_input_is_named(train, tlrun):
    out = train().out
    for words, message in [
        (["nowhere"], "holds no runs"),
        ([out, "--by", "site"], "no column site"),
        ([out, "--specificity", "95"], "write 0.95"),
    ]:
        done = tlrun("report", *words)
        assert (done.status, message in done.stderr) == (2, True)


def test_each_path_imports_only_what_it_needs(train):
    out = train().out

    def imported(code):
        script = f"import sys, pathlib; from tlrun import cli; {code}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())

    show = "from tlrun.report import console as c; c.show(c.RunFolder.all_in(pathlib.Path({!r})), c.Criterion())"
    assert not {"scipy", "matplotlib"} & imported(show.format(str(out)))
    assert "torch" not in imported(f"assert cli.main(['report', {str(out)!r}]) == 0")
    assert not {"numpy", "pandas"} & imported("assert cli.main(['paper=t2d/table2', 'epoch=1']) == 2")


@pytest.mark.slow
def test_a_browser_shows_the_page_alone(awkward, tmp_path):
    page = shutil.copy(awkward / "index.html", tmp_path / "mailed.html")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --enable-logging=stderr" + (" --no-sandbox" if os.geteuid() == 0 else "")
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)

    assert all(f">{html.escape(name)}</td>" in shown.stdout for name in AWKWARD)
    assert "<b>" not in shown.stdout
    assert "Content Security Policy" not in shown.stderr


@pytest.mark.slow
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_every_table_compiles(awkward, tmp_path, packages):
    inputs = "".join(rf"\input{{{file}}}" for file in sorted(awkward.glob("*.tex")))
    document = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{inputs}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document)
    done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"], capture_output=True)

    assert done.returncode == 0, done.stdout[-2000:]
    assert "graphicx" not in packages or rb"Overfull \hbox" not in done.stdout
