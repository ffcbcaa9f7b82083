"""Python loads this into each process of a command. It kills the command at an exact moment, or counts the moments.

KILL_AT is a kind of moment and its number, such as "cache 3". KILL_CENSUS names a folder for the counts.
"""

import os
import signal
import sys

_KIND, _, _NUMBER = os.environ.get("KILL_AT", "").partition(" ")
_CENSUS = os.environ.get("KILL_CENSUS")
_IS_COMMAND = os.getpid() == os.getsid(0)
_counts = {}


def _moment(kind):
    _counts[kind] = _counts.get(kind, 0) + 1
    if kind == _KIND and _counts[kind] == int(_NUMBER):
        os.killpg(os.getsid(0), signal.SIGKILL)
        os.kill(os.getpid(), signal.SIGKILL)  # the process that fills MLflow has a group of its own


def _hear(event, details):
    if _IS_COMMAND and "results" in _counts:
        _moment("anywhere")
    if event == "os.rename":  # a file is written, and not yet in place
        target = str(details[1])
        if "/features/" in target:
            _moment("cache")
        elif "/runs/" in target:
            _moment("results")
        elif target.endswith("/mlflow.db"):
            _moment("store-placing")
    elif event == "sqlite3.connect":
        _counts["database"] = str(details[0])
    elif event == "sqlite3.connect/handle":
        kind = "recording" if "/out/" in _counts["database"] else "store-creation"
        details[0].set_trace_callback(lambda statement: _moment(kind))


def _exit_with_census(status, exit_now=os._exit):
    counts = dict(_counts)
    with open(f"{_CENSUS}/{os.getpid()}", "w") as file:  # noqa: PTH123
        file.writelines(f"{kind} {count}\n" for kind, count in counts.items() if kind != "database")
    exit_now(status)


sys.addaudithook(_hear)
if _CENSUS:
    os._exit = _exit_with_census
