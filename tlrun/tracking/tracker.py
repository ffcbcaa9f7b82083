"""MLflow is filled by a process of its own, whose slow start then overlaps with that of torch."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from tlrun import terminal

QUIET_MLFLOW = frozendict(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_DISABLE_AGENT_HINT="1", DO_NOT_TRACK="true")
_IMPATIENT = frozendict(MLFLOW_HTTP_REQUEST_MAX_RETRIES="1", MLFLOW_HTTP_REQUEST_TIMEOUT="5")
_GRACE_SECONDS = 2


def users_server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI")


def mlflow_environment() -> dict[str, str]:
    """What must be set before MLflow is imported."""
    return {**_IMPATIENT, **os.environ, **QUIET_MLFLOW}


def complaint(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__


class Tracker:
    """Nothing is written to the output folder until a run is sent."""

    def __init__(self, out: Path) -> None:
        self._out, self._sent, self._dismissed = out, False, False
        self._worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "tlrun.tracking.worker", out.absolute()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=mlflow_environment(),
            text=True,
            process_group=0,  # Ctrl-C is for this process, which then tells the worker
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def send(self, run: Path) -> None:
        assert self._worker.stdin is not None
        self._sent = True
        with suppress(BrokenPipeError):  # the worker has given up, and the user has been told
            print(run.name, file=self._worker.stdin, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        assert self._worker.stdin is not None
        with suppress(BrokenPipeError):
            self._worker.stdin.close()
        try:
            if self._sent:
                self._listener.join(_GRACE_SECONDS if failure else None)
        finally:
            self._dismissed = True
            self._worker.terminate()  # it still finishes the run that it is writing
            if self._sent:
                self._listener.join()

    def _listen(self) -> None:
        """Tells the user as soon as the worker gives up, which may be hours before the command ends."""
        assert self._worker.stdout is not None
        with self._worker.stdout as said:
            cause = said.read().strip()
        if self._worker.wait() and not self._dismissed:
            terminal.note(
                f"MLflow was not filled: {cause or 'its process was killed.'}\n"
                f"The results are kept in {self._out}, and tlrun sync fills MLflow from that folder later."
            )
