"""`python -m benchmarks [NAME ...]` prints rows for docs/benchmarks.md. Run nothing else meanwhile."""

import argparse

from benchmarks import accuracy, everything, predicting, speed

SPEED = (speed.startup, speed.tfe, speed.stock, speed.tft, speed.training, speed.others, speed.scale)
USE = (predicting.predict, predicting.stream, everything.everything)
ACCURACY = (accuracy.defaults, accuracy.fastai, accuracy.precision)
BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (*SPEED, *USE, *ACCURACY)}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", choices=BENCHMARKS, help="all of them by default")
for name in parser.parse_args().names or BENCHMARKS:
    print(f"\n{name}", flush=True)
    BENCHMARKS[name]()
