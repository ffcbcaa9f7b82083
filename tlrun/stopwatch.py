"""Seconds by activity."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    """Time spent in a nested activity counts for that activity alone."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)

    @contextmanager
    def timing(self, activity: str) -> Iterator[None]:
        start, counted = time.perf_counter(), sum(self._seconds.values())
        try:
            yield
        finally:
            nested = sum(self._seconds.values()) - counted
            self.add(activity, time.perf_counter() - start - nested)

    def add(self, activity: str, seconds: float) -> None:
        self._seconds[activity] += seconds

    def lap(self) -> dict[str, float]:
        """The seconds since the last lap."""
        seconds = dict(self._seconds)
        self._seconds.clear()
        return seconds
