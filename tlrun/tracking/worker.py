"""The process that fills MLflow. It reads the names of runs' folders from standard input."""

import contextlib
import gc
import os
import sys
from pathlib import Path

from tlrun import process
from tlrun.results import RunFolder
from tlrun.tracking.tracker import complaint
lazy from tlrun.tracking.record import record
lazy from tlrun.tracking.store import prepared_store


def serve(out: Path) -> None:
    with prepared_store(out) as connect:
        gc.enable()
        for line in sys.stdin:
            with connect() as (client, experiment), process.uninterrupted():
                record(client, experiment, RunFolder(out / "runs" / line.rstrip("\n")))


if __name__ == "__main__":
    gc.disable()  # collecting during the imports finds nothing and takes a quarter of their time
    process.catch_interruptions()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            serve(Path(sys.argv[1]))
    except process.Interrupted as interruption:
        os._exit(interruption.status)
    except Exception as error:
        print(complaint(error), flush=True)
        os._exit(1)
    os._exit(0)
