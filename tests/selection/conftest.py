import numpy as np
import pandas as pd
import pytest
from scans import body, write_nifti


@pytest.fixture
def study(tmp_path):
    """Simulated scans of 9 slices. The lesion, in 3 to 5, is bright in the ill and dark in the others."""
    root, rows = tmp_path / "scans", []
    for number, label in enumerate(["healthy", "ill"] * 4):
        values, _ = body([7, number], (9, 32, 40))
        mask = np.zeros(values.shape, bool)
        mask[3:6, 8:20, 12 + number : 22 + number] = True
        values[mask] = 230 if label == "ill" else -100
        values[[0, 1, 7, 8], :, 4:] = -1000  # the scan's ends hold next to nothing
        write_nifti(root / label / f"p{number}.nii.gz", values)
        write_nifti(root / "masks" / f"p{number}.nii.gz", mask)
        rows.append([f"{label}/p{number}.nii.gz", label, f"p{number}", f"masks/p{number}.nii.gz", "3-5", number // 4])
    pd.DataFrame(rows, columns=["path", "label", "patient", "mask", "slices", "part"]).to_csv(
        root / "index.csv", index=False
    )
    return root


@pytest.fixture
def tiny_filter():
    return "selection.network=test_resnet", "selection.weights=random", "selection.size=32"


@pytest.fixture
def select(train, study, tiny_filter):
    """Trains on `study`. Patients 0 to 3 are tested in fold 0, and the others in fold 1."""

    def command(kind, *words):
        data = ("dataset=volumes", f"dataset.path={study / 'index.csv'}", "dataset.group=patient", "dataset.fold=part")
        own = tiny_filter if "rknet" in kind else ()
        return train(*data, "dataset.mask=mask", "cv=kfold", f"selection={kind}", *own, *words)

    return command
