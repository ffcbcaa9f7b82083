"""Label new images, recordings or scans with a run's model."""

from collections.abc import Sequence
from pathlib import Path

from tlrun import terminal
from tlrun.commands import _model
from tlrun.files import replacing, writing_to
from tlrun.spreadsheet import write_csv

_MOST_VERDICTS_SHOWN = 30


def main(arguments: Sequence[str]) -> int:
    parser = _model.parser("predict", __doc__, inputs=True)
    parser.add_argument("--to", type=Path, required=True, metavar="FILE.csv", help="replaced only by a complete file")
    typed = parser.parse_intermixed_args(arguments)
    to = _model.destination(typed.to, ".csv", spared=typed.inputs)
    samples, model = _model.samples_and_model(typed)
    with writing_to(to), replacing(to) as partial:
        partial.touch()  # so that a folder that cannot be written to is found before the work
        write_csv(rows := model.label(samples), partial)

    for level in ("group", "recording"):
        if level in rows and len(verdicts := rows.drop_duplicates(level)) <= _MOST_VERDICTS_SHOWN:
            shown = verdicts[[level, f"{level}_predicted", f"{level}_probability"]]
            terminal.print_table([level, "verdict", "probability"], [(a, b, f"{p:.3f}") for a, b, p in shown.values])
            break
    if len(rows) < len(samples):
        print(f"The slice filter dropped {len(samples) - len(rows)} of {len(samples)} slices.")
    counts = ", ".join(f"{count} {name}" for name, count in rows["predicted"].value_counts().items())
    print(f"Predicted: {counts}.\nPredictions: {to}")
    return 0
