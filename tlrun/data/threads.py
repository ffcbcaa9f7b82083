"""Decodes many files side by side, and turns whatever goes wrong into a cause for each."""

import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tlrun import terminal
from tlrun.data.pixels import UnchosenError


def for_each[Result](
    work: Callable[[int], Result], count: int, activity: str, batch: int = 16, most: int = 8
) -> list[Result | Exception]:
    def attempt(at: int) -> Result | Exception:
        try:
            return work(at)
        except Exception as error:  # decoders raise errors of many kinds
            return type(error)(str(error)) if isinstance(error, UnchosenError) else ValueError(cause(error))

    results: list[Result | Exception] = []
    threads = min(os.process_cpu_count() or 1, most)
    batches = itertools.batched(range(count), batch, strict=False)
    with terminal.progress(activity, count) as advance, ThreadPoolExecutor(threads) as pool:
        for done in pool.map(lambda places: [attempt(at) for at in places], batches, buffersize=2 * threads):
            results += done
            advance(len(done))
    return results


def cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error) or type(error).__name__).rstrip(".")
