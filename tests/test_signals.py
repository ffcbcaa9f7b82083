"""`dataset=signals`, from the files to the report."""

import re

import numpy as np
import pandas as pd
import pyabf
import pytest
from PIL import Image
from recordings import RATE, save, wave, write_recordings
from support import REAL_DATA, TINY

from tlrun.config.datasets import Signals
from tlrun.data import loading


@pytest.fixture
def root(tmp_path):
    return write_recordings(tmp_path / "traces")


@pytest.fixture
def signals(tlrun, root):
    def command(*words, verb=()):
        data = ("dataset=signals", f"dataset.path={root}", f"dataset.rate={RATE}", "dataset.window=1")
        return tlrun(*verb, *data, *TINY, "cv.folds=3", *words)

    return command


def refused(done):
    assert (done.status, done.runs) == (2, [])
    return done.stderr


def events(root, rows, header="path,label,start,length"):
    (root / "events.csv").write_text("\n".join([header, *rows]))
    return f"dataset.path={root / 'events.csv'}"


def test_a_recording_stays_in_one_fold_and_is_what_is_ranked(signals):
    done = signals()
    rows = done.predictions

    assert sorted(rows["sample"][rows["group"] == "calm/r0.txt"]) == [f"calm/r0.txt#{at}" for at in range(4)]
    assert (rows.groupby("recording")["fold"].nunique() == 1).all()
    assert done.summary["metrics"]["balanced_accuracy"] > 0.9
    assert "48 windows of 12 recordings" in done.stdout
    assert re.search("balanced accuracy by recording.*by window", done.stdout)


def test_window_lengths_and_pictures_are_ranked_together_on_the_same_folds(signals, tlrun):
    done = signals("dataset.window=1,2", "dataset.picture=raw,spectrogram", verb=["-m"])
    assert tlrun("report", "--thumbnails").status == 0

    def table(name):
        return pd.read_csv(done.out / "report" / f"{name}.csv")

    assert (len(table("ranking")), len(table("comparisons"))) == (4, 6)
    last = table("windows-seen").groupby("run").last()
    assert sorted(last["windows seen"]) == [2, 2, 4, 4]
    assert last["balanced accuracy"].to_dict() == table("recordings").set_index("run")["balanced accuracy"].to_dict()
    assert (done.out / "report" / "windows-seen.png").exists()


def test_the_shared_range_comes_from_the_training_recordings_or_the_user(signals, root):
    save(root / "calm/r0.txt", np.append(900, wave(99)))

    def ranges(out, *words):
        done = signals("dataset.picture=transformed", f"out={out}", *words)
        tested_in = done.predictions.set_index("sample")["fold"]["calm/r0.txt#0"]
        tops = [fold["range"][1] for fold in done.summary["folds"]]
        return tops.pop(tested_in), set(tops)

    without, others = ranges("strict")
    assert (without < 60, others) == (True, {900})
    assert ranges("typed", "dataset.range=[-70,70]") == (70, {70})
    assert ranges("leaky", "protocol=published") == (900, {900})


def test_the_cache_changes_no_result(signals):
    signals("dataset.picture=transformed", "dataset.range=[-500,500]", "out=other")
    cached, live = (signals("dataset.picture=transformed", f"cache={on}", f"out={on}") for on in ("true", "false"))

    pd.testing.assert_frame_equal(cached.probabilities, live.probabilities)


@pytest.mark.parametrize("switch", ["dataset.split=window", "protocol=published"])
def test_a_class_with_one_recording_needs_a_split_by_window_which_is_marked(signals, tlrun, root, switch):
    for number in range(1, 6):
        (root / f"wild/r{number}.txt").unlink()
    assert re.search(r"wild.*dataset.split=window", refused(signals("cv=kfold")), re.DOTALL)

    done = signals(switch)
    assert done.predictions.groupby("recording")["fold"].nunique()["wild/r0.txt"] > 1
    assert "a class has one recording" in done.stdout
    tlrun("report")
    tables = list((done.out / "report").glob("*.csv"))
    assert tables
    assert [file.name for file in tables if "split by window" not in file.read_text()] == []


def test_a_copy_in_another_format_and_unit_stays_with_its_original(signals, root):
    save(root / "calm/again.npy", (np.loadtxt(root / "calm/r0.txt").round(1) / 1000 + 2).astype(np.float32))
    save(root / "calm/flat.txt", np.zeros(400))
    save(root / "wild/flat.txt", np.zeros(400))
    done = signals()

    assert done.summary["data"]["copies"] == [["calm/again.npy", "calm/r0.txt"]]
    assert done.predictions.query("recording in ['calm/again.npy', 'calm/r0.txt']")["unit"].nunique() == 1
    assert "flat windows" in done.stderr


def test_a_patients_recordings_stay_together(signals, tlrun, root):
    table = pd.read_csv(root / "index.csv")
    table.assign(patient=table.index // 2).to_csv(root / "index.csv", index=False)
    path = f"dataset.path={root / 'index.csv'}"
    assert "dataset.group=patient" in refused(signals(path))
    assert "keeps no group whole" in refused(signals(path, "dataset.group=patient", "dataset.split=window"))

    done = signals(path, "dataset.group=patient")
    assert (done.predictions.groupby("group")["fold"].nunique() == 1).all()
    tlrun("report")
    assert pd.read_csv(done.out / "report/groups.csv")["groups"][0] == 6
    assert pd.read_csv(done.out / "report/recordings.csv")["recordings"][0] == 12


def test_faults_name_the_file_and_the_line(signals, root):
    lines = [f"{value}\n" for value in wave(50)]
    for content, message, skip in [
        (lines[:60], "calm/odd.txt (0.6 s)", "short"),
        (["pA\n", "\n", *lines[:250], "\n", "NaN\n", *lines[251:]], "calm/odd.txt, line 254", "nan"),
        ([*lines[:250], "overload\n", *lines[251:]], "calm/odd.txt: line 251 holds 'overload'", None),
    ]:
        (root / "calm/odd.txt").write_text("".join(content))
        assert message in refused(signals())
        if skip:
            samples = loading.load(Signals(path=str(root), rate=RATE, window=1, skip=skip))
            assert [name[-1] for name in samples.ids if "odd" in name] == ([] if skip == "short" else ["0", "1", "3"])
            assert any(message in note for note in samples.notes)


def test_the_rate_comes_from_the_file_and_no_window_spans_two_sweeps(signals, tmp_path):
    for label in ("a", "b"):
        (tmp_path / "axon" / label).mkdir(parents=True)
        sweeps = np.repeat([[1.0], [2.0]], 2500, axis=1)
        pyabf.abfWriter.writeABF1(sweeps, tmp_path / "axon" / label / "cell.abf", 1000)
    samples = loading.load(Signals(path=str(tmp_path / "axon"), window=1, stride=0.7))

    assert [window.start for window in samples.pictures[:6]] == [0, 700, 1400, 2500, 3200, 3900]
    assert "its rate is 1000 Hz, but dataset.rate=100" in refused(signals(f"dataset.path={tmp_path / 'axon'}"))
    assert "Set dataset.rate" in refused(signals("dataset.rate=null"))
    assert "Set dataset.window" in refused(signals("dataset.window=null"))


@pytest.mark.parametrize(
    ("marks", "more", "spans"),
    [
        (["200,150", "10,50"], {}, [(10, 60), (200, 350)]),
        (["0.1,0.5", "2,1.5"], {"rate": RATE}, [(10, 60), (200, 350)]),
        (["0,1", "2,2"], {"rate": RATE, "event_unit": "seconds", "window": 1}, [(0, 100), (200, 300), (300, 400)]),
    ],
)
def test_events_are_counted_in_points_or_in_seconds(root, marks, more, spans):
    events(root, [f"{label}/r0.txt,{label},{mark}" for label in ("calm", "wild") for mark in marks])
    samples = loading.load(Signals(path=str(root / "events.csv"), **more))

    assert [(window.start, window.stop) for window in samples.pictures] == spans * 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("wild/r0.txt,wild,390,20", "end after their recording does: row 3"),
        ("wild/r0.txt,wild,soon,20", "'soon' (row 3)"),
        ("calm/r0.txt,wild,0,100", "rows that disagree"),
    ],
)
def test_a_bad_event_is_named_by_its_row(signals, root, row, message):
    assert message in refused(signals(events(root, ["calm/r0.txt,calm,0,100", row]), "dataset.window=null"))


def test_events_that_fit_as_seconds_too_are_not_guessed_at(signals, root):
    assert "dataset.event_unit" in refused(signals(events(root, ["calm/r0.txt,calm,0,2", "wild/r0.txt,wild,1,3"])))


def test_check_counts_windows_by_class_and_condition_and_draws_them(signals, tlrun, tmp_path):
    table = write_recordings(tmp_path / "two", each=3, voltages=(-75, -100)) / "index.csv"
    done = signals(f"dataset.path={table}", "--draw", "sheet.png", verb=["check"])

    assert done.status == 0, done.stderr
    assert re.search(r"voltage +calm +wild\s+-100 +12 +12\s+-75 +12 +12", done.stdout)
    assert Image.open(tmp_path / "sheet.png").width > 1000
    assert "dataset=signals" in refused(tlrun("check", "--draw", "sheet.png", *TINY))


@pytest.mark.skipif(not REAL_DATA.exists(), reason="needs the real data")
def test_real_recordings_are_read_whole_and_none_is_taken_for_a_copy():
    eeg = loading.load(Signals(path=str(REAL_DATA / "eeg"), rate=173.61, window=4))
    pores = loading.load(Signals(path=str(REAL_DATA / "nanopore/events.csv"), label="barcode"))

    assert (len(eeg), len(set(eeg.units))) == (1000, 200)
    assert (len(pores), pores.classes) == (935, ["000", "001", "010", "100", "101"])
