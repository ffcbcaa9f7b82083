"""What a launcher calls for each job. A worker keeps its imports, data, backbones and features between jobs."""

import functools
import itertools
import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

lazy import torch
lazy from filelock import FileLock, Timeout

from tlrun import process, terminal
from tlrun.config.schema import Job
from tlrun.errors import InputError
from tlrun.launch.board import Board
from tlrun.results import Failure
from tlrun.sweep import Runner, failure_from
lazy from tlrun.models.compute import settle
lazy from tlrun.plan import DataSource, Plan

if TYPE_CHECKING:
    from tlrun.models.compute import Compute

_WATCH_SECONDS = 0.2
_seats: list[object] = []


class Order(NamedTuple):
    """A job as the command checked it, so that all its folds are computed alike on whichever node."""

    job: Job
    compute: Compute
    key: str


class Crew(NamedTuple):
    """What the workers of one command have in common."""

    board: Board
    size: int
    command: int | None
    """The command's process, if they share its machine."""
    gpus: tuple[str, ...]
    """Those that they share out among themselves."""
    requeued: bool
    """Whether submitit's signal handlers are in charge."""


def work(crew: Crew, config: Any) -> None:
    runner, source = _settle_in(crew)

    def attempt() -> Failure | None:
        order = crew.board.take(config.job)
        assert isinstance(order, Order)
        return runner.attempt(plan_here(order, source))

    try:
        # In the main thread, Lightning would end the job at the SIGTERM that only announces a pre-emption.
        failure = in_background(attempt).result() if crew.requeued else attempt()
    except Exception as error:  # whatever it is, the command must hear of it
        failure = failure_from(error)
    crew.board.report(config.job, failure)


def in_background[Result](function: Callable[[], Result]) -> Future[Result]:
    """Unlike an executor's thread, this one does not keep the process from ending."""
    future: Future[Result] = Future()

    def call() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


@functools.cache
def _settle_in(crew: Crew) -> tuple[Runner, DataSource]:
    runner = Runner(sharing_cache=crew.size, sharing_memory=crew.size if crew.command else 1)
    process.configure()
    terminal.hide_progress()
    if crew.requeued:
        logging.disable(logging.INFO)  # submitit's warnings tell the job's log why it was stopped
    if crew.command:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command, which ends its workers
        in_background(functools.partial(_end_with, crew.command))
    if crew.gpus:
        take_gpu(crew)
    return runner, DataSource()


def _end_with(command: int) -> None:
    with suppress(ProcessLookupError):
        while True:
            os.kill(command, 0)
            time.sleep(_WATCH_SECONDS)
    os._exit(1)


def take_gpu(crew: Crew) -> None:
    """Workers take the GPUs in turn, and those on the same one get equal parts of its memory."""
    for seat in itertools.count():
        with suppress(Timeout):
            _seats.append(FileLock(crew.board.path / "seats" / str(seat)).acquire(blocking=False))  # held for life
            break
    place = seat % len(crew.gpus)
    os.environ["CUDA_VISIBLE_DEVICES"] = crew.gpus[place]
    torch.cuda.set_per_process_memory_fraction(1 / max(1, len(range(place, crew.size, len(crew.gpus)))))


def plan_here(order: Order, source: DataSource) -> Plan:
    config, wanted, here = order.job.config, order.compute, settle(order.job)
    node = os.uname().nodename
    if wanted.device != here.device:
        raise InputError(f"PyTorch finds no GPU on {node}. Ask for one, or set accelerator=cpu.")
    if wanted.frozen_dtype == torch.bfloat16 != here.frozen_dtype or wanted.mixed_training > here.mixed_training:
        raise InputError(f"The {here.device.type} of {node} has no bfloat16. Set precision=32.")
    plan = Plan(order.job, source.samples(config), source.split(config), wanted)
    if plan.key != order.key:
        raise InputError("The data or the weights changed after the jobs were checked. Run the command again.")
    return plan
