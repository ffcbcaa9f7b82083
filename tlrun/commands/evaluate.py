"""Score a run's model on other labelled data, or on the groups that cv.reserve set aside."""

from collections.abc import Sequence

from tlrun.commands import _model
from tlrun.config import overrides
from tlrun.config.papers import Criterion
lazy from tlrun import evaluation
lazy from tlrun.report import console


def main(arguments: Sequence[str]) -> int:
    parser = _model.parser("evaluate", __doc__)
    parser.add_argument("settings", nargs="*", metavar="SETTING=VALUE", help="the data, as for a run, and out=DIR")
    parser.add_argument("--reserve", action="store_true", help="the reserve, also where dataset.path has moved")
    typed = parser.parse_intermixed_args(arguments)
    (settings,) = overrides.grid(overrides.parse(typed.settings, sweep=False))
    console.show([evaluation.evaluate(typed.run, settings, lambda: _model.model(typed), typed.reserve)], Criterion())
    return 0
