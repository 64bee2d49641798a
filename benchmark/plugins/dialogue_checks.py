"""What a dialogue parser promises."""

from itertools import cycle, islice

from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.plugins.trial import Check, Trial, with_common_checks

LONG_UNITS = 300
_END_UNITS = 40
#: A model that is saved and loaded may round a little differently.
_CONFIDENCE_TOLERANCE = 1e-3


class DialogueTrial(Trial):
    nothing = "no link"

    def answers_each(self) -> None:
        is_list = isinstance(self.returned, (list, tuple))
        self.task.validate(self.test, [[] for _ in self.returned] if is_list else self.returned)

    def parses_one_unit(self) -> None:
        self._answers(self.parser, [Dialogue("one unit", self.test[0].units[:1])])

    def parses_a_long_dialogue(self) -> None:
        units = islice(cycle(self.train[0].units), LONG_UNITS)
        [links] = self._answers(self.parser, [Dialogue("long", tuple(units))])
        attached = sorted({link.dependent for link in links})
        # Its units repeat, so the end is as easy as the start.
        if sum(unit < _END_UNITS for unit in attached) > _END_UNITS / 4 and (
            attached[-1] < LONG_UNITS - _END_UNITS
        ):
            raise BenchmarkError(
                f"Of {LONG_UNITS} units, none after unit {attached[-1]} has a link."
            )

    def differ(self, old: Link | None, new: Link | None) -> bool:
        return old != new or abs(_confidence(old) - _confidence(new)) > _CONFIDENCE_TOLERANCE


_OWN = {
    "one answer per dialogue": Check(
        attempt=DialogueTrial.answers_each,
        advice="`predict(dialogues)` returns a list of links for each dialogue, even an empty one.",
        needs=("training",),
    ),
    "valid indices": Check(
        attempt=DialogueTrial.gives_valid_answers,
        advice="Units count from 0, and the root is no unit.",
        needs=("one answer per dialogue",),
    ),
    "a one-unit dialogue": Check(
        attempt=DialogueTrial.parses_one_unit,
        advice="It has no pair of units, so its answer is [].",
        needs=("valid indices",),
    ),
    "a long dialogue": Check(
        attempt=DialogueTrial.parses_a_long_dialogue,
        advice="No test dialogue is cut. Work through a long one in overlapping windows, as "
        "parsers.toolkit.split_windows gives them.",
        needs=("valid indices",),
    ),
}
CHECKS = with_common_checks(_OWN, "valid indices", "dialogues")


def _confidence(link: Link | None) -> float:
    return (link and link.confidence) or 0.0
