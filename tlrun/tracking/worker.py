"""The process that fills MLflow. It reads the names of runs' folders from standard input."""

import contextlib
import gc
import os
import signal
import sys
from pathlib import Path

from tlrun.results import RunFolder
lazy from tlrun.tracking.record import record
lazy from tlrun.tracking.store import prepared_store


def serve(out: Path) -> None:
    with prepared_store(out) as connect:
        gc.enable()
        for line in sys.stdin:
            with connect() as (client, experiment):
                record(client, experiment, RunFolder(out / "runs" / line.rstrip("\n")))


if __name__ == "__main__":
    gc.disable()  # collecting during the imports finds nothing and takes a quarter of their time
    signal.signal(signal.SIGTERM, lambda *details: sys.exit())
    try:
        with contextlib.redirect_stdout(sys.stderr):
            serve(Path(sys.argv[1]))
    except Exception as error:
        print(" ".join(str(error).split())[:300], flush=True)
        os._exit(1)
    os._exit(0)
