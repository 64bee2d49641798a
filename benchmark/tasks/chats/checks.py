"""What a dialogue parser promises, besides valid answers."""

from itertools import cycle, islice, zip_longest

from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.tasks.checks import Check, Trial

LONG_UNITS = 300
_END_UNITS = 40
#: A model that is saved and loaded may round a little differently.
_CONFIDENCE_TOLERANCE = 1e-3


def first_difference(old: list[Link], new: list[Link]) -> tuple[object, object] | None:
    """The first pair of links that differ, if any does."""
    for links in zip_longest(old, new):
        before, after = ((link and link.confidence) or 0.0 for link in links)
        if links[0] != links[1] or abs(before - after) > _CONFIDENCE_TOLERANCE:
            return links[0] or "no link", links[1] or "no link"
    return None


def _parses_a_long_dialogue(trial: Trial) -> None:
    units = islice(cycle(trial.train[0].units), LONG_UNITS)
    [links] = trial.answers([Dialogue("long", tuple(units))])
    attached = sorted({link.dependent for link in links})
    # The dialogue's units repeat, so its end is as easy as its start.
    if sum(unit < _END_UNITS for unit in attached) > _END_UNITS / 4 and (
        attached[-1] < LONG_UNITS - _END_UNITS
    ):
        raise BenchmarkError(f"Of {LONG_UNITS} units, none after unit {attached[-1]} has a link.")


CHECKS = {
    "a one-unit dialogue": Check(
        lambda trial: trial.answers([Dialogue("one unit", trial.test[0].units[:1])]),
        "It has no pair of units, so its answer is [].",
    ),
    "a long dialogue": Check(
        _parses_a_long_dialogue,
        "No test dialogue is cut. Work through a long one in overlapping windows, as "
        "parsers.toolkit.split_windows gives them.",
    ),
}
