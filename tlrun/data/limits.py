"""The most that tlrun takes. docs/data.md, docs/signals.md and docs/volumes.md state them."""

from tlrun.errors import InputError

PIXELS = 80_000_000
FILE_BYTES = 2_000_000_000
ZIP_BYTES = 100_000_000_000
ARRAY_BYTES = 8_000_000_000
TABLE_BYTES = 500_000_000
ROWS = 1_000_000
WINDOWS = 1_000_000
WINDOW_POINTS = 10_000_000
VOXELS = 500_000_000
SLICES = 1_000_000
CLASSES = 1_000


def check(what: str, count: int, unit: str, limit: int, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{what} has {count:,} {unit}, and the limit is {limit:,}. {remedy}")
