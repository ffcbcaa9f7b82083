import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import TINY

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_holds_everything_and_works_outside_the_checkout(tmp_path, images):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "tests"))
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", source], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    install = ["--python", "env/bin/python", "install", "--quiet", "--no-deps", *tmp_path.glob("*.whl")]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # The libraries are borrowed. A folder named this way runs no editable install, so tlrun is the wheel's.
    (site / "libraries.pth").write_text(str(Path(pytest.__file__).parents[1]))

    def files(folder):
        return {file.relative_to(folder) for file in folder.rglob("*.*") if file.suffix != ".pyc"}

    def tlrun(*words):
        return subprocess.run(["env/bin/tlrun", *words], check=True, stdout=subprocess.PIPE, text=True).stdout

    expected = files(source / "tlrun") | {
        name / file for name in map(Path, ("conf", "experiments")) for file in files(source / name)
    }
    assert files(site / "tlrun") == expected
    assert all(f"  {paper}/" in tlrun("ls", "paper") for paper in ("t2d", "aav", "atdl", "iris", "rknet"))
    tlrun("paper=t2d/table2", "dataset=demo", "dataset.count=12", "cv.folds=2", "optimizer=adam", "epochs=1", *TINY)
    assert (tmp_path / "tlrun-results" / "report" / "index.html").exists()
    assert "Predictions" in tlrun("predict", next(tmp_path.glob("tlrun-results/runs/*")), images, "--to", "labels.csv")
