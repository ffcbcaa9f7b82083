"""Fill MLflow from an output folder: add what it lacks, and mend a store that was moved."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from tlrun import process, terminal
from tlrun.errors import InputError
from tlrun.results import RunFolder
from tlrun.tracking.database import database
from tlrun.tracking.tracker import complaint, mlflow_environment, users_server
lazy from tlrun.tracking.record import record
lazy from tlrun.tracking.store import prepared_store


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("tlrun sync", description=f"{__doc__} MLFLOW_TRACKING_URI names another store.")
    parser.add_argument("out", nargs="?", default="tlrun-results", help="the output folder")
    out = Path(parser.parse_args(arguments).out.removeprefix("out=")).expanduser()
    folders = RunFolder.all_in(out)
    if not folders:
        raise InputError(f"{out} holds no runs. Name the folder of an earlier run: tlrun sync OUT.")
    readable = list(filter(_is_readable, folders))

    os.environ.update(mlflow_environment())
    added = 0
    try:
        with prepared_store(out) as connect, terminal.progress("runs", len(readable)) as advance:
            for folder in readable:
                with connect() as (client, experiment), process.uninterrupted():
                    added += record(client, experiment, folder)
                advance(1)
    except Exception as error:  # MLflow passes on the errors of whichever store it speaks to
        remedy = "Check MLFLOW_TRACKING_URI" if users_server() else f"If {database(out)} is damaged, delete it"
        terminal.note(f"MLflow was not filled: {complaint(error)}\n{remedy}, and run tlrun sync again.")
        return 1
    print(f"Runs added to MLflow or brought up to date: {added}. Already there: {len(readable) - added}.")
    return 0 if readable == folders else 1


def _is_readable(folder: RunFolder) -> bool:
    try:
        folder.description(), folder.config(), folder.summary(), folder.failure()
    except InputError:
        raise
    except Exception as error:  # each format's reader has errors of its own
        terminal.note(f"Left out, because it is damaged: {folder.path}: {complaint(error)}")
        return False
    return True
