"""What the tests share: a tiny network, tiny images, and the result of a command."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

TINY = ("backbone=timm", "backbone.name=test_resnet", "backbone.weights=random", "backbone.size=32")
REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


def picture(seed, tint=0, side=32):
    """Smooth noise of its own, redder for a higher tint."""
    coarse = np.random.default_rng(seed).integers(40, 160, (6, 6, 3)) + np.array([tint, 0, 0])
    return Image.fromarray(coarse.clip(0, 255).astype(np.uint8)).resize((side, side), Image.Resampling.BICUBIC)


def write_images(root, classes=("healthy", "ill"), each=15):
    """A folder for each class, and index.csv. Each patient has three images, and a fold from 0 to 2."""
    rows = []
    for number, label in enumerate(classes):
        (root / label).mkdir(parents=True)
        for count in range(each):
            patient = f"{number}{count // 3:02}"
            path = f"{label}/patient{patient}_{count}.png"
            picture([number, count], tint=60 * number).save(root / path)
            rows.append({"path": path, "label": label, "who": patient, "part": count // 3 % 3})
    pd.DataFrame(rows).to_csv(root / "index.csv", index=False)
    return root


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def runs(self):
        return sorted(self.out.glob("runs/*"))

    @property
    def run(self):
        assert self.status == 0, self.stderr
        (only,) = self.runs
        return only

    @property
    def summary(self):
        return json.loads((self.run / "summary.json").read_text())

    @property
    def predictions(self):
        return pd.read_parquet(self.run / "predictions.parquet")

    @property
    def probabilities(self):
        return self.predictions.set_index(["repeat", "sample"]).filter(regex="^p_").sort_index()
