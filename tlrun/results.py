"""A run's folder: the record that every table, and MLflow, is made from. docs/results.md lays it out."""

import functools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

lazy import numpy as np
lazy import pandas as pd
lazy import yaml
lazy from filelock import FileLock, Timeout
lazy from msgspec import json

from tlrun import terminal
from tlrun.errors import InputError
from tlrun.files import replacing
lazy from tlrun.data.samples import Samples
lazy from tlrun.data.splits import Fold
lazy from tlrun.summary import summarise

FORMAT = 1
_SILENT_WAIT_SECONDS = 5


class Failure(NamedTuple):
    cause: str
    trace: str = ""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def for_key(cls, out: Path, name: str, key: str) -> RunFolder:
        """The key alone tells runs apart: the name is for people."""
        readable = re.sub(r"[^\w.\-]+", "_", name, flags=re.ASCII).strip("._")[-100:]
        return cls(out / "runs" / _names_by_key(out / "runs").get(key, f"{readable}-{key}"))

    @classmethod
    def all_in(cls, out: Path) -> list[RunFolder]:
        return [cls(file.parent) for file in sorted(out.glob("runs/*/run.json"))]

    def start(self, description: dict[str, Any], config: dict[str, Any], samples: Samples) -> None:
        self.clear_failure()
        if self.is_started():
            return
        with replacing(self.path / "config.yaml") as partial:
            partial.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        columns = pd.DataFrame(index=range(len(samples))) if samples.columns is None else samples.columns
        self._write_table("samples.parquet", columns.set_axis(pd.Index(samples.ids, name="tlrun_sample")), index=True)
        self._write_json("run.json", {"format": FORMAT} | description)

    def is_started(self) -> bool:
        return (self.path / "run.json").exists()

    @contextmanager
    def claim(self, part: str) -> Iterator[None]:
        """Waits while another process works on this part of the run. A process that dies lets go."""
        lock = FileLock(self.path / "locks" / part)
        try:
            held = lock.acquire(timeout=_SILENT_WAIT_SECONDS)
        except Timeout:
            terminal.note(f"Waiting for another tlrun process, which works on {part} of {self.path.name}.")
            held = lock.acquire()
        with held:
            yield

    def has_fold(self, fold: Fold) -> bool:
        return (self.path / f"{_stem(fold)}.json").exists()

    def save_fold(self, fold: Fold, rows: pd.DataFrame, record: dict[str, Any]) -> None:
        """The record comes last: a fold without one counts as not run."""
        self._write_table(f"{_stem(fold)}.parquet", rows)
        place = {"repeat": fold.repeat, "fold": fold.number, "train": len(fold.train), "test": len(fold.test)}
        self._write_json(f"{_stem(fold)}.json", place | record)

    def summarise(self) -> None:
        """Brings predictions.parquet and summary.json up to the folds that are done."""
        with FileLock(self.path / ".lock"):
            records = {file: json.decode(file.read_bytes()) for file in self.path.glob("folds/*.json")}
            files = sorted(records, key=lambda file: (records[file]["repeat"], records[file]["fold"]))
            summarised = len((self.summary() or {}).get("folds", ()))
            if not files or (len(files) == summarised and (self.path / "predictions.parquet").exists()):
                return
            rows = pd.concat([pd.read_parquet(file.with_suffix(".parquet")) for file in files], ignore_index=True)
            self._write_table("predictions.parquet", rows)
            self._write_json("summary.json", summarise(self.description(), rows, [records[file] for file in files]))

    def save_failure(self, cause: str, trace: str) -> None:
        self._write_json("failure.json", {"cause": cause, "traceback": trace})

    def clear_failure(self) -> None:
        (self.path / "failure.json").unlink(missing_ok=True)

    def description(self) -> dict[str, Any]:
        description = json.decode((self.path / "run.json").read_bytes())
        if description["format"] > FORMAT:
            raise InputError(f"{self.path} was written by a newer tlrun. Upgrade tlrun to read it.")
        return description

    def summary(self) -> dict[str, Any] | None:
        """None until a fold is done. An undefined score is None."""
        return self._read_json("summary.json")

    def failure(self) -> dict[str, str] | None:
        return self._read_json("failure.json")

    def config(self) -> dict[str, Any]:
        return yaml.safe_load((self.path / "config.yaml").read_text())

    def predictions(self) -> pd.DataFrame:
        return pd.read_parquet(self.path / "predictions.parquet")

    def columns(self) -> pd.DataFrame:
        """The data set's own columns, indexed by sample."""
        return pd.read_parquet(self.path / "samples.parquet")

    def _read_json(self, name: str) -> Any:
        return json.decode((self.path / name).read_bytes()) if (self.path / name).exists() else None

    def _write_json(self, name: str, content: dict[str, Any]) -> None:
        with replacing(self.path / name) as partial:
            partial.write_bytes(json.format(json.encode(content), indent=1))

    def _write_table(self, name: str, table: pd.DataFrame, index: bool = False) -> None:
        with replacing(self.path / name) as partial, partial.open("wb") as file:
            table.to_parquet(file, index=index)


def prediction_rows(samples: Samples, fold: Fold, probabilities: np.ndarray) -> pd.DataFrame:
    """Without groups, a sample is its own group. `unit` is what the split kept whole."""
    groups = samples.ids if samples.groups is None else samples.groups
    return pd.DataFrame(
        {
            "sample": [samples.ids[at] for at in fold.test],
            "group": [groups[at] for at in fold.test],
            "unit": samples.units[fold.test],
            "repeat": fold.repeat,
            "fold": fold.number,
            "label": [samples.labels[at] for at in fold.test],
            "predicted": [samples.classes[best] for best in probabilities.argmax(axis=1)],
        }
        | ({"recording": [samples.wholes[at] for at in fold.test]} if samples.recordings else {})
        | {f"p_{name}": column for name, column in zip(samples.classes, probabilities.T, strict=True)}
    )


def _names_by_key(runs: Path) -> dict[str, str]:
    """The folder is listed again only once it has changed, and not for each job of a sweep."""
    if not runs.is_dir():
        return {}
    status = runs.stat()
    return _listed(runs.absolute(), (status.st_ino, status.st_mtime_ns, status.st_nlink, status.st_size))


@functools.lru_cache(maxsize=1)
def _listed(runs: Path, state: tuple[int, ...]) -> dict[str, str]:
    return {name.rpartition("-")[2]: name for name in os.listdir(runs)}  # noqa: PTH208, as paths cost ten times more


def _stem(fold: Fold) -> str:
    return f"folds/{fold.name}"
