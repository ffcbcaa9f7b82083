"""MLflow is filled by a process of its own, whose slow start then overlaps with that of torch."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from tlrun import terminal

QUIET_MLFLOW = frozendict(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_DISABLE_AGENT_HINT="1", DO_NOT_TRACK="true")
_IMPATIENT = frozendict(MLFLOW_HTTP_REQUEST_MAX_RETRIES="1", MLFLOW_HTTP_REQUEST_TIMEOUT="15")


def database(out: Path) -> Path:
    return out.absolute() / "mlflow.db"


def sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix())}"


def users_server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI")


class Tracker:
    """Nothing is written to the output folder until a run is sent."""

    def __init__(self, out: Path) -> None:
        self._sent = False
        self._worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "tlrun.tracking.worker", out.absolute()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**_IMPATIENT, **os.environ, **QUIET_MLFLOW},
            text=True,
            process_group=0,  # so that Ctrl-C lets it finish the run that it is writing
        )

    def send(self, run: Path) -> None:
        assert self._worker.stdin is not None
        self._sent = True
        with suppress(BrokenPipeError):  # the worker has given up, and says why on exit
            print(run.name, file=self._worker.stdin, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if not self._sent:
            self._worker.terminate()
            return
        complaint, _ = self._worker.communicate()
        if self._worker.returncode:
            terminal.note(
                f"The results are saved, but MLflow was not filled: {complaint.strip()}\n"
                "The same command fills it later, without training again."
            )
