"""What the paper leaves unsaid. Each field is an option of `tlrun simulate`."""

from dataclasses import dataclass

from tlrun.errors import InputError

T_TESTS = ("welch", "student", "paired")
_RANGES = {
    "points": (2, 100_000),
    "noise": (0, 100),
    "iterations": (1, 1_000_000),
    "adam_batch": (1, 100_000),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    points: int = 100
    noise: float = 0.2
    iterations: int = 3000
    adam_batch: int = 16
    fixed_batches: bool = False
    shared_start: bool = False
    shared_data: bool = False
    test: str = "welch"
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise InputError(f"--{name.replace('_', '-')} is {value}. Give a number from {least} to {most:,}.")
