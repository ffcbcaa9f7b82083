"""`dataset=signals`: recordings, in a folder for each class or named by a table, cut into windows and drawn."""

import dataclasses
import functools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tlrun import terminal
from tlrun.config.datasets import NONE, Signals
from tlrun.data import cutting, events, folder, rows, table, trace_copies, trace_files, unlabelled, windows
from tlrun.data.copies import Copies
from tlrun.data.cutting import Stretch
from tlrun.data.listed import FileKind, Listed
from tlrun.data.pixels import Range
from tlrun.data.samples import Recordings, Samples
from tlrun.data.traces import Trace, TraceError
from tlrun.data.windows import Window
from tlrun.errors import InputError, listing
from tlrun.hashing import digest

_RECORDINGS = FileKind("recordings", "text, CSV, .npy or ABF", trace_files.is_recording, tuple(cutting.SKIPPABLE))
_RATE_TOLERANCE = 0.002  # of rounded times, and of ABF's whole numbers


def read(settings: Signals) -> Samples:
    return _windows(_listed(settings), settings)


def read_unlabelled(inputs: Sequence[Path], settings: Signals) -> Samples:
    return _windows(unlabelled.listed(inputs, settings, _RECORDINGS), settings)


def _windows(listed: Listed, settings: Signals) -> Samples:
    _check(settings)
    skip = rows.skipped(settings.skip, cutting.SKIPPABLE)
    traces = _opened(listed, settings)
    stretches = _stretches(listed, traces, settings)
    made, cutting_notes = cutting.cut(stretches, settings, skip)

    # Numbered before any is left out, so that a window keeps its name.
    cuts = pd.DataFrame([(at, each) for at, own in enumerate(made) for each in own], columns=["row", "window"])
    cuts["file"] = [listed.ids[at] for at in cuts["row"]]
    cuts["start"] = [window.start for window in cuts["window"]]
    cuts = cuts.sort_values(["file", "start"]).assign(number=lambda cuts: cuts.groupby("file").cumcount())
    cuts = cuts[cuts["window"].map(cutting.is_finite)]
    if cuts.empty:
        raise InputError("Every window has missing values. Fill them in, or set a shorter dataset.window.")
    files, plain = list(cuts["file"]), list(cuts["window"])
    used = listed.at(list(cuts["row"]))

    def drawn_as(taught: np.ndarray) -> tuple[Sequence[Window], Range | None]:
        return drawn(settings.range or windows.extent([plain[at] for at in taught]))

    prints = {file: trace_copies.fingerprint(trace) for file, trace in traces.items()}
    drawn = functools.cache(functools.partial(windows.drawn, plain, settings.picture))
    return Samples(
        name=" ".join(filter(None, [listed.name, settings.where])),
        ids=[f"{file}#{number}" for file, number in zip(files, cuts["number"], strict=True)],
        pictures=drawn_as(np.arange(len(plain)))[0],
        labels=used.labels,
        groups=used.groups or files,
        given_folds=used.given_folds,
        columns=used.columns,
        copies=_copies(files, plain),
        fingerprints=[prints[file] for file in files],
        recordings=Recordings(
            names=files,
            key=_source_key(stretches, listed, sorted(set(cuts["row"]))),
            split=settings.split or ("recording" if used.groups else None),
            drawn_as=drawn_as,
            redrawn=lambda scale: [dataclasses.replace(each, kind=settings.picture, scale=scale) for each in plain],
            fixed_scale=settings.picture == "raw" or settings.range is not None,
        ),
        notes=(*listed.notes, *_rate_notes(traces, settings.rate), *cutting_notes, *_ignored(settings)),
    )


def _check(settings: Signals) -> None:
    if settings.range and not 0 < settings.range[1] - settings.range[0] < math.inf:
        raise InputError("dataset.range needs the lowest value to draw, then a higher one, as in [-2000,2000].")
    if not all(math.isfinite(each or 0) for each in (settings.rate, settings.window, settings.stride)):
        raise InputError("dataset.rate, dataset.window and dataset.stride must be finite.")
    if settings.split == "window" and {settings.group, settings.group_pattern} - {None, NONE}:
        raise InputError("dataset.split=window keeps no group whole. Leave it out, or set dataset.group=none.")


def _listed(settings: Signals) -> Listed:
    path = Path(settings.path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. {settings.source or 'Check dataset.path.'}")
    if path.suffix.lower() in (".zip", ".npy", ".abf") and not path.is_dir():
        raise InputError(f"{path} is not a table. Set dataset.path to a table, or to a folder with one for each class.")
    return folder.listed(path, settings, _RECORDINGS) if path.is_dir() else table.listed(settings, _RECORDINGS)


def _opened(listed: Listed, settings: Signals) -> dict[str, Trace]:
    """Raises one error that names every recording that cannot be read."""
    files = dict(zip(listed.ids, listed.files, strict=True))
    traces, faults = {}, defaultdict(list)
    with terminal.progress("reading", len(files)) as advance:
        for name, file in files.items():
            try:
                traces[name] = _with_rate(
                    trace_files.read(Path(file.path), settings.channel, settings.decimal), settings
                )
            except TraceError as error:
                faults[str(error)].append(name)
            advance(1)
    if faults:
        lines = [f"{listing(names, most=3)}: {fault}." for fault, names in faults.items()]
        raise InputError("\n  ".join(["These recordings cannot be used (dataset.exclude leaves files out):", *lines]))
    units = {trace.unit: name for name, trace in traces.items() if trace.unit}
    if len(units) > 1 and settings.picture != "raw":
        raise InputError(
            f"Recordings in different units cannot share a range: {listing(f'{u} ({n})' for u, n in units.items())}. "
            "Check dataset.channel, or set dataset.picture=raw."
        )
    return traces


def _with_rate(trace: Trace, settings: Signals) -> Trace:
    if trace.rate is None:
        if settings.rate is None and settings.window is not None:
            raise TraceError("it states no sampling rate. Set dataset.rate=HZ")
        return dataclasses.replace(trace, rate=settings.rate)
    if settings.rate and not math.isclose(trace.rate, settings.rate, rel_tol=_RATE_TOLERANCE):
        raise TraceError(
            f"its rate is {trace.rate:g} Hz, but dataset.rate={settings.rate:g}. Leave dataset.rate out, or, "
            "where a time column is not in seconds, name its unit in the header, as in 'time (ms)'"
        )
    return trace


def _stretches(listed: Listed, traces: dict[str, Trace], settings: Signals) -> list[Stretch]:
    own = [traces[name] for name in listed.ids]
    if listed.marks:
        spans = events.stretches(listed.marks["start"], listed.marks["length"], own, settings.event_unit).tolist()
    elif settings.window is None:
        raise InputError(
            "Set dataset.window=SECONDS. Or name a table of events, with their columns in dataset.start and "
            "dataset.length."
        )
    else:
        spans = [(0, len(trace)) for trace in own]
    return [Stretch(name, trace, *span) for name, trace, span in zip(listed.ids, own, spans, strict=True)]


def _source_key(stretches: list[Stretch], listed: Listed, used: list[int]) -> str:
    contents = [(each.file, each.trace.digest, each.start, each.stop) for each in stretches]
    return digest(sorted((contents[at], listed.labels[at], listed.groups and listed.groups[at]) for at in used))


def _copies(files: list[str], cuts: list[Window]) -> Copies:
    """A recording's first window stands for it. Its group brings the others along."""
    firsts = dict(zip(reversed(files), reversed(range(len(files))), strict=True)).values()
    varied = {file for file, window in zip(files, cuts, strict=True) if window.extent[0] < window.extent[1]}
    places = [at for at in firsts if files[at] in varied]
    numbers = dict(zip(places, trace_copies.numbers([cuts[at].trace for at in places]), strict=True)) if places else {}
    return Copies.from_matches([str(numbers[at]) if at in numbers else None for at in range(len(files))])


def _rate_notes(traces: dict[str, Trace], typed: float | None) -> list[str]:
    rates = Counter(trace.rate for trace in traces.values() if trace.rate)
    if typed or not rates:
        return []
    if math.isclose(min(rates), max(rates), rel_tol=_RATE_TOLERANCE):
        return [f"The files give a rate of {min(rates):g} Hz."]
    counts = listing(f"{rate:g} Hz ({count})" for rate, count in rates.most_common())
    return [f"Warning: the recordings differ in their rates: {counts}. A model may learn the rate, and not the class."]


def _ignored(settings: Signals) -> list[str]:
    cases = {
        "dataset.picture=raw ignores dataset.range; dataset.picture=transformed uses it.": settings.range
        and settings.picture == "raw",
        "dataset.stride is ignored without dataset.window.": settings.stride and not settings.window,
    }
    return [note for note, holds in cases.items() if holds]
