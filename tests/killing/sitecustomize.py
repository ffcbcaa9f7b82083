"""Python loads this into each process of a command. It kills the command at a given moment, or counts the moments.

KILL_AT is a kind of moment and its number, such as "cache 3". KILL_CENSUS names a folder for the counts.
A moment is a file that is written but not yet in place, an SQL statement, or a millisecond of work on the runs.
"""

import os
import signal
import sqlite3
import time
from collections import Counter
from pathlib import Path

_KIND, _, _NUMBER = os.environ.get("KILL_AT", "").partition(" ")
_COMMAND = int(os.environ.setdefault("KILL_GROUP", str(os.getpid())))
_replace, _connect, _exit = os.replace, sqlite3.connect, os._exit
_counts, _times = Counter(), []


def _kill(*details):
    os.killpg(_COMMAND, signal.SIGKILL)
    os.kill(os.getpid(), signal.SIGKILL)  # the process that fills MLflow has a group of its own


def _moment(kind):
    _counts[kind] += 1
    if kind == _KIND and _counts[kind] == int(_NUMBER):
        _kill()


def replace(source, target):
    if "/features/" in str(target):
        _moment("cache")
    elif str(target).endswith("/mlflow.db"):
        _moment("store-placing")
    elif "/runs/" in str(target):
        _moment("results")
        if _KIND == "anywhere" and not _times:
            signal.signal(signal.SIGPROF, _kill)
            signal.setitimer(signal.ITIMER_PROF, int(_NUMBER) / 1000)
        _times.append(time.process_time())
        _counts["anywhere"] = int(1000 * (_times[-1] - _times[0]))
    _replace(source, target)


def connect(database, *details, **options):
    connection = _connect(database, *details, **options)
    kind = "recording" if "/out/" in str(database) else "store-creation"
    connection.set_trace_callback(lambda statement: _moment(kind))
    return connection


def leave(status):
    if _KIND == "anywhere" and _times:  # this command was quicker than the one that was counted
        _kill()
    if census := os.environ.get("KILL_CENSUS"):
        Path(census, str(os.getpid())).write_text("".join(f"{kind} {count}\n" for kind, count in _counts.items()))
    _exit(status)


os.replace, os._exit = replace, leave
sqlite3.connect = sqlite3.dbapi2.connect = connect
