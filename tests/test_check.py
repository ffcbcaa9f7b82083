"""`tlrun check` shows what a run would find, and trains nothing."""

import re
import shutil

from support import TINY


def test_check_describes_the_data_the_folds_and_the_cost(tlrun, images):
    shutil.copy(images / "ill/patient100_0.png", images / "healthy/patient000_stray.png")
    done = tlrun("check", "dataset=folder", f"dataset.path={images}", r"dataset.group_pattern=patient(\d+)", *TINY)

    assert done.status == 0
    assert not done.out.exists()
    assert "31 samples, in 10 groups" in done.stdout
    assert re.search(r"healthy +16 +5", done.stdout)
    assert "32 x 32 (31)" in done.stdout
    assert "identical: healthy/patient000_stray.png, ill/patient100_0.png" in done.stdout
    assert "different labels" in done.stdout
    assert "10 groups become 9" in done.stdout
    assert sum(map(int, re.findall(r"^0 +\d +\d+ +(\d+)", done.stdout, re.MULTILINE))) == 31
    assert re.search(r"roughly \d+ s from an empty cache, which grows by [\d.]+ MB", done.stdout)


def test_check_refuses_what_a_run_refuses_after_showing_the_data(tlrun, images):
    settings = ("dataset=folder", f"dataset.path={images}", "cv.folds=31", *TINY)
    checked, run = tlrun("check", *settings), tlrun(*settings)

    assert (checked.status, checked.stderr) == (2, run.stderr)
    assert "30 samples" in checked.stdout


def test_a_sweep_shows_its_data_once_and_a_cost_for_each_job(tlrun):
    done = tlrun("check", "-m", "dataset.count=10", "strategy=probe,svm,finetune", *TINY)

    assert (done.stdout.count("10 samples"), done.stdout.count("roughly")) == (1, 3)
