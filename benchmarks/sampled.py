"""Runs `-m tlrun ...` or `-c CODE`, and prints the shares of its time in imports and in the network."""

import atexit
import json
import runpy
import sys
import threading
import time
from collections import Counter

MARK = "shares: "
_NETWORK = {"Prefix.outputs", "Trainer.fit", "Model.log_probabilities", "activation_map"}


def _activity(thread: int) -> str:
    frame, names = sys._current_frames()[thread], set()
    while frame:
        names.add(frame.f_code.co_qualname)
        frame = frame.f_back
    return "imports" if "_find_and_load" in names else "network" if names & _NETWORK else "other"


def _watch(thread: int, seconds: Counter) -> None:
    while True:
        start = time.perf_counter()
        time.sleep(0.02)
        seconds[_activity(thread)] += time.perf_counter() - start


if __name__ == "__main__":
    seconds = Counter()
    threading.Thread(target=_watch, args=(threading.get_ident(), seconds), daemon=True).start()
    atexit.register(lambda: print(f"\n{MARK}{json.dumps(seconds)}", flush=True))
    flag, *sys.argv = sys.argv[1:]
    if flag == "-m":
        runpy.run_module(sys.argv[0], run_name="__main__")
    else:
        exec(sys.argv[0])
