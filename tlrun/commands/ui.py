"""Open the results in MLflow, on this machine alone."""

import argparse
import os
import sqlite3
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from tlrun import terminal
from tlrun.errors import InputError
from tlrun.tracking.database import database, mend, sqlite_uri
from tlrun.tracking.tracker import QUIET_MLFLOW


def main(arguments: Sequence[str]) -> NoReturn:
    parser = argparse.ArgumentParser("tlrun ui", description=__doc__)
    parser.add_argument("out", nargs="?", default="tlrun-results", help="the output folder")
    parser.add_argument("--port", type=int, default=5000)
    options = parser.parse_args(arguments)
    out = Path(options.out.removeprefix("out=")).expanduser()
    store = database(out)
    if not store.exists():
        raise InputError(f"{store} does not exist. Name the folder of an earlier run; tlrun sync OUT rebuilds it.")
    try:
        mend(out)
    except sqlite3.Error as error:
        terminal.note(f"{store} could not be checked: {error}. If it is damaged, delete it and run tlrun sync.")
    print(f"MLflow is starting at http://127.0.0.1:{options.port}. Ctrl-C stops it.", flush=True)
    server = ["server", "--backend-store-uri", sqlite_uri(store), "--no-serve-artifacts", "--workers", "1"]
    address = ["--host", "127.0.0.1", "--port", str(options.port)]
    environment = {**os.environ, **QUIET_MLFLOW, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    os.execve(sys.executable, [sys.executable, "-P", "-m", "mlflow", *server, *address], environment)
