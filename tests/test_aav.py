"""The AAV paper's methods, and its published values beside ours."""

import pandas as pd
import pytest
from recordings import RATE, write_recordings
from support import TINY

from tlrun.config import papers


@pytest.fixture
def aav(tlrun, tmp_path):
    """One recording of each class at each of two voltages, where dataset=aav looks for them."""
    write_recordings(tmp_path / "data/aav", ("Empty", "dsDNA", "ssDNA"), each=1, seconds=40, voltages=(-75, -175))
    return lambda *words: tlrun(f"dataset.rate={RATE}", "dataset.where=voltage=-175", *words)


def test_googlenet_trains_3075_parameters_by_the_papers_sgd(aav):
    network = ("backbone=googlenet", "backbone.weights=random", "backbone.size=32")
    done = aav("dataset=aav", "dataset.split=window", "strategy=aav_finetune", "cv=holdout", *network)

    assert done.summary["size"]["trained_parameters"] == 3075
    wanted = {"optimizer": "sgd", "optimizer.lr": "0.0001", "epochs": "20", "batch_size": "16"}
    assert wanted.items() <= done.summary["settings"].items()


def test_each_realization_has_its_confusion_matrix_beside_the_published_one(aav):
    assert "protocol=published" in aav("paper=aav/table4", *TINY).stderr

    done = aav("paper=aav/table4", "protocol=published", "epochs=1", *TINY)
    assert done.status == 0, done.stderr
    rows = pd.read_csv(done.out / "report/aav-table4-table4.csv").set_index(["realization", "true"])
    assert len(rows) == 9
    assert (rows[["as Empty", "as dsDNA", "as ssDNA"]].sum(axis=1) == 3).all()
    assert rows.loc[(2, "Empty"), ["as dsDNA published", "as Empty published"]].tolist() == [2, 73]
    assert rows["caveats"].str.contains("split by window").all()


def test_windows_are_counted_on_each_side(aav):
    done = aav("paper=aav/table1", "dataset.window=4", "protocol=published", "epochs=1", *TINY)

    (row,) = pd.read_csv(done.out / "report/aav-table1-table1.csv").to_dict("records")
    assert (row["train Empty"], row["test Empty"], row["train Empty published"]) == (7, 3, 179)


@pytest.mark.parametrize("name", [name for name in papers.available() if name.startswith("aav/")])
def test_every_table_has_a_job_for_each_cell(name):
    jobs = {
        "table1": 15,
        "table2": 30,
        "table3": 5,
        "table4": 5,
        "figure5": 3,
        "figure6": 30,
        "figure7": 6,
        "figure8": 6,
    }

    assert len(papers.expand([f"paper={name}"], sweep=False)[1]) == jobs[name.removeprefix("aav/")]


@pytest.mark.parametrize(
    ("name", "table", "column"),
    [
        ("figure5", "ends", "held-out loss"),
        ("figure7", "accuracy", "accuracy of ssDNA"),
        ("figure8", "costs", "minutes"),
    ],
)
def test_a_figure_comes_with_its_numbers(aav, name, table, column):
    done = aav(f"paper=aav/{name}", "dataset.window=4", "protocol=published", "epochs=2", *TINY)

    assert done.status == 0, done.stderr
    assert (done.out / f"report/aav-{name}-{name}.pdf").exists()
    assert pd.read_csv(done.out / f"report/aav-{name}-{table}.csv")[column].notna().tolist() == [True] * len(done.runs)


def test_the_missing_data_is_explained(tlrun):
    done = tlrun("dataset=aav")

    assert (done.status, "columns path, label" in done.stderr) == (2, True)
