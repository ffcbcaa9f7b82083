"""The command line: a known verb, or else settings to train with."""

import atexit
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from tlrun import commands, process, terminal
from tlrun.errors import InputError, suggestion
lazy from tlrun.config import catalogue

_HELP = """\
Find the transfer-learning method that works on your data, by cross-validation.

usage: tlrun [-m] [SETTING=VALUE ...]
       tlrun VERB [--help]

  tlrun                                                   a demo on simulated data
  tlrun dataset=folder dataset.path=DIR                   a folder of images for each class
  tlrun dataset=table dataset.path=FILE dataset.group=patient
  tlrun dataset=scgrn backbone=seresnext101 strategy=tfe
  tlrun paper=t2d/table2 [paper.same_data=true]           a paper's table
  tlrun -m strategy=probe,tfe,finetune backbone=resnet18  every combination

settings (tlrun ls lists them all):
  dataset=  backbone=  strategy=  optimizer=  cv=  selection=  choose from a group
  optimizer.lr=  epochs=  batch_size=  seed=  cv.folds=  cv.repeats=  cv.fold=
  backbone.weights=FILE|random  precision=auto|32|bf16  accelerator=auto|cpu|gpu
  augment.mirror=[horizontal]  augment.rotation=  augment.shift=  augment.colour=
  tune.SETTING=a,b                                        choose inside each training fold
  cv.reserve=  cv.per_class=                              set a final test aside; train on fewer samples
  model=folds|refit|none                                  what is kept for tlrun predict
  out=DIR  cache=false
  hydra/launcher=joblib|slurm|slurm_gpu                   run the jobs side by side
  hydra.launcher.n_jobs=  hydra.launcher.partition=  hydra.launcher.timeout_min=

options:
  -m, --multirun   run every combination of comma-separated values
  --cfg            print the configuration and stop
  --config-dir DIR take options from a folder of your own YAML files too

verbs:"""


def main(arguments: Sequence[str]) -> int:
    """The exit status: 0 done, 1 a job failed, 2 bad input, 130 and 143 interrupted."""
    verbs = commands.verbs()
    try:
        if any(word.startswith("--config-dir") for word in arguments):  # its imports would slow the help
            arguments = catalogue.without_config_dirs(arguments)
        first = arguments[0] if arguments else ""
        if first in verbs:
            return importlib.import_module(f"tlrun.commands.{first}").main(arguments[1:])
        if {"-h", "--help"} & set(arguments):
            print(_HELP, *(f"  {verb:10} {commands.purpose(verb)}" for verb in verbs), sep="\n")
            return 0
        if first.isalpha():
            raise InputError(f"There is no verb {first}. {suggestion(first, verbs)}")
        return importlib.import_module("tlrun.commands.train").main(arguments)
    except InputError as error:
        terminal.note(f"tlrun: {error}")
        return 2
    except process.Interrupted as interruption:
        terminal.note("Stopped. The same command goes on from the folds that are finished.")
        return interruption.status


def script() -> NoReturn:
    process.catch_interruptions()
    process.configure()
    status = main(sys.argv[1:])
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # every file is closed, and taking torch down in order would cost a second
