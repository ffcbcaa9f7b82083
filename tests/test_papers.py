"""`paper=`: every table on images runs, and its published values are shown for what they are."""

import pandas as pd
import pytest
import yaml
from support import TINY

from tlrun.config import papers


def configurations(done):
    assert done.status == 0, done.stderr
    return list(yaml.safe_load_all(done.stdout))


@pytest.mark.parametrize(
    "name", [name for name in papers.available() if not name.startswith(("aav/", "atdl/", "rknet/"))]
)
def test_every_table_runs_on_the_tiny_network(train, name):
    done = train(f"paper={name}", "epochs=1", "cv=holdout")

    assert done.status == 0, done.stderr
    assert "Not comparable" in done.stdout
    paper = papers.expand([f"paper={name}"], sweep=False)[0].paper
    stem = name.replace("/", "-")
    for table in paper.tables:
        rows = pd.read_csv(done.out / "report" / f"{stem}-{table}.csv")
        assert len(rows) == len(done.runs)
        assert rows["caveats"].str.contains("not comparable").all()
    assert all((done.out / "report" / f"{stem}-{figure}.pdf").exists() for figure in paper.figures)


@pytest.mark.parametrize(
    ("words", "jobs"),
    [
        ("paper=t2d/table1", 21),
        ("paper=t2d/table1 backbone=vgg19,resnet18", 6),
        ("paper=t2d/table2 backbone=resnet18 epochs=1 dataset=demo", 6),
        ("paper=t2d/table2 optimizer=sgd seed=0,1", 4),
        ("paper=t2d/table3", 3),
        ("paper=t2d/table3 strategy=tft", 1),
        ("paper=t2d/table3 strategy=tft optimizer=rmsprop", 1),
        ("paper=t2d/supplement backbone=resnet18", 3),
    ],
)
def test_the_command_line_narrows_or_replaces_an_axis(tlrun, words, jobs):
    assert len(configurations(tlrun(*words.split(), "--cfg"))) == jobs


@pytest.fixture
def own(tmp_path, images):
    file = tmp_path / "mine" / "table.yaml"
    file.parent.mkdir()
    file.write_text(f"""
        source: A test
        settings: dataset=table dataset.path={images / "index.csv"} dataset.group=who cv.folds=2 {" ".join(TINY)}
        grids: ["strategy=probe,svm"]
        rank: {{score: auroc, level: group}}
        tables:
          scores:
            title: Scores
            columns: {{FPR: group.fpr, TPR: classes.recall, faster: speedup strategy=svm}}
        published:
          - {{run: strategy=probe, where: page 1, values: {{FPR: 0.10}}}}
    """)
    return f"paper={file}"


def test_values_are_comparable_only_on_declared_data_with_unchanged_settings(tlrun, own):
    assert "Not comparable" in tlrun(own, "strategy=probe").stdout
    assert "changed (seed=1)" in tlrun(own, "paper.same_data=true", "strategy=probe", "seed=1", "out=other").stdout
    done = tlrun(own, "paper.same_data=true", "strategy=svm")
    assert "Comparable" in done.stdout
    assert "AUROC by group" in done.stdout

    file = done.out / "report" / "mine-table-scores.csv"
    file.unlink()
    assert tlrun("report").status == 0
    rows = pd.read_csv(file, dtype=str, keep_default_na=False).set_index("strategy")
    assert rows["FPR published"].to_dict() == {"probe": "0.10", "svm": ""}
    assert rows.loc["svm", "faster"] == "1"
    assert {"FPR low", "FPR high", "TPR healthy", "TPR ill"} <= set(rows)


def test_bad_papers_are_named(tlrun, tmp_path):
    (tmp_path / "bad.yaml").write_text("{source: x, grids: [epochs=1], tables: {t: {title: t, columns: {a: b}}}}")
    for word, message in [
        ("paper=t2d/tabel2", "Did you mean t2d/table2?"),
        ("paper=bad.yaml", "columns"),
        ("paper=absent.yaml", "Cannot use absent.yaml"),
        ("paper.same_data=true", "goes with paper="),
    ]:
        done = tlrun(word)
        assert (done.status, message in done.stderr) == (2, True)


def test_ls_lists_the_papers(tlrun):
    assert "t2d/table3" in tlrun("ls", "paper").stdout
