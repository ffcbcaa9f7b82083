"""What the user sees: notes and progress on standard error, results on standard output."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
lazy from rich.table import Table

_UNLIMITED_WIDTH = 1000
_shows_progress = True


def note(message: str) -> None:
    print(message, file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    # Class names and paths are the user's text, so nothing in them is read as markup.
    Console(markup=False, emoji=False, highlight=False, width=_UNLIMITED_WIDTH).print(table)


def hide_progress() -> None:
    """For a worker, whose bars would overwrite those of the others."""
    global _shows_progress
    _shows_progress = False


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Shows a bar while the block runs, and yields the function that advances it."""
    if not (_shows_progress and sys.stderr.isatty()):
        yield lambda steps: None
        return
    bars = _bars()
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        yield functools.partial(bars.advance, task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@functools.cache
def _bars() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )
