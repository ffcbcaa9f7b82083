"""Simulated recordings: noisy waves, whose frequency and height tell the classes apart."""

import numpy as np
import pandas as pd

RATE = 100


def wave(seed, kind=0, seconds=4):
    rng = np.random.default_rng(seed)
    times = np.arange(round(seconds * RATE)) / RATE
    clean = (10 + 30 * kind) * np.sin(2 * np.pi * (2 + 9 * kind) * times + rng.uniform(0, 6))
    return (clean + rng.normal(0, 3, len(times))).round(2)


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, values) if path.suffix == ".npy" else np.savetxt(path, values, "%.2f")
    return path


def write_recordings(root, classes=("calm", "wild"), each=6, seconds=4, voltages=(-75,)):
    """A folder for each class, and index.csv."""
    rows = []
    for kind, label in enumerate(classes):
        for number in range(each * len(voltages)):
            path = save(root / label / f"r{number}.txt", wave([kind, number], kind, seconds))
            rows.append({"path": path.relative_to(root), "label": label, "voltage": voltages[number % len(voltages)]})
    pd.DataFrame(rows).to_csv(root / "index.csv", index=False)
    return root
