"""Draw what a run's model looks at in some images, and what its layers have learned."""

from collections.abc import Sequence
from pathlib import Path

from tlrun.commands import _model
from tlrun.files import writing_to
lazy from tlrun.explaining.folder import explain


def main(arguments: Sequence[str]) -> int:
    parser = _model.parser("explain", __doc__, inputs=True)
    parser.add_argument("--to", type=Path, required=True, metavar="DIR")
    parser.add_argument("--class", dest="asked", metavar="NAME", help="explain this class, and not the predicted one")
    parser.add_argument("--layer", action="append", default=[], help="draw this layer's features and activations too")
    typed = parser.parse_intermixed_args(arguments)
    samples, model = _model.samples_and_model(typed)
    with writing_to(to := typed.to.expanduser()):
        to.mkdir(parents=True, exist_ok=True)
        count = explain(model, samples, to, typed.asked, typed.layer)
    print(f"{count} maps, listed in {to / 'maps.csv'}")
    return 0
