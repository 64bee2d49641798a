"""What a dialogue parser promises, tried in a child process on the bundled sample."""

import sys
import traceback
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import cycle, islice
from numbers import Integral
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from pydantic import BaseModel

from benchmark.context import Context
from benchmark.data.manifest import get_corpus
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.harness.encoders import TINY, encoder_folder
from benchmark.harness.registry import ParserSource, saving_methods
from benchmark.harness.stages import seed_globally
from benchmark.harness.worker import Channel, explain
from benchmark.parser import Parser
from benchmark.tasks.dialogue import DialogueTask

PASSED, FAILED, SKIPPED = "ok", "FAILED", "skipped"
LONG_UNITS = 300
_SEED, _TRAIN, _DEV, _TEST = 1, 8, 2, 4
_END_UNITS = 40
#: A model that is saved and loaded may round a little differently.
_CONFIDENCE_TOLERANCE = 1e-3


class Errand(BaseModel):
    """What one child is to check."""

    source: ParserSource
    settings: dict[str, Any]
    checks: list[str]
    #: Holds what one child leaves for the next.
    folder: Path


class _NotOfferedError(Exception):
    """The parser lacks the optional part that a check is about."""


class Trial:
    """One parser, trained when a check first needs it."""

    def __init__(self, errand: Errand) -> None:
        self.errand, self.task = errand, DialogueTask()
        corpus = get_corpus("sample-plans")
        self.train, self.dev, self.test = (
            self.task.load(corpus, split)[:size]
            for split, size in (("train", _TRAIN), ("dev", _DEV), ("test", _TEST))
        )
        self.model_folder, self.answers_file = errand.folder / "model", errand.folder / "answers"

    @cached_property
    def parser_class(self) -> type[Parser]:
        return self.errand.source.load()

    @cached_property
    def parser(self) -> Parser:
        return self._fitted(self.train, self.dev)

    @cached_property
    def returned(self) -> Any:
        """What `predict` gives for the test dialogues."""
        return self._predict(self.parser, self.test)

    def trains(self) -> None:
        count = self.parser.parameter_count()
        if count is not None and not (isinstance(count, Integral) and count >= 0):
            raise BenchmarkError(f"`parameter_count` returned {count!r}. Return an int, or None.")

    def answers_each(self) -> None:
        is_list = isinstance(self.returned, (list, tuple))
        self.task.validate(self.test, [[] for _ in self.returned] if is_list else self.returned)

    def gives_valid_links(self) -> None:
        answers = self.task.validate(self.test, self.returned)
        self.answers_file.write_text(self.task.format_predictions(self.test, answers))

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

    def does_without_speakers(self) -> None:
        train, dev, test = (
            list(map(self.task.hide_speakers, split)) for split in (self.train, self.dev, self.test)
        )
        self._answers(self.parser, test)
        self._answers(self._fitted(train[:2], dev[:1]), test[:1])

    def saves(self) -> None:
        offered = saving_methods(self.parser_class)
        if not offered:
            raise _NotOfferedError
        if missing := {"save", "load"} - offered:
            raise BenchmarkError(f"It has `{offered.pop()}`, but no `{missing.pop()}`.")
        self.model_folder.mkdir()
        self.parser.save(self.model_folder)

    def loads(self) -> None:
        parser = self.parser_class.load(self.model_folder)
        if not isinstance(parser, Parser):
            raise BenchmarkError(f"`load` returned {parser!r}, not the parser.")
        parser.settings = self.parser_class.resolve_settings(self.errand.settings)
        self._check_same_answers(parser, "the loaded model")

    def repeats(self) -> None:
        self._check_same_answers(self.parser, "a second training")

    def _check_same_answers(self, parser: Parser, source: str) -> None:
        before = self.task.read_predictions(self.answers_file, self.test)
        for position, pair in enumerate(zip(before, self._answers(parser, self.test), strict=True)):
            for old, new in zip(*([*links, None] for links in pair), strict=False):
                if old != new or abs(_confidence(old) - _confidence(new)) > _CONFIDENCE_TOLERANCE:
                    raise BenchmarkError(
                        f"For dialogue {position}, {source} gives {new or 'no link'} in place of "
                        f"{old or 'no link'}."
                    )

    def _fitted(self, train: list[Dialogue], dev: list[Dialogue]) -> Parser:
        parser_class = self.parser_class  # it may import torch, which is then seeded too
        seed_globally(_SEED)
        parser = parser_class(**self.errand.settings)
        parser.context = self._context()
        parser.context.checkpoints = Path(mkdtemp(dir=self.errand.folder))
        parser.fit(list(train), list(dev), parser.context)
        return parser

    def _answers(self, parser: Parser, dialogues: list[Dialogue]) -> list[list[Link]]:
        return self.task.validate(dialogues, self._predict(parser, dialogues))

    def _predict(self, parser: Parser, dialogues: list[Dialogue]) -> Any:
        parser.context = self._context()
        seed_globally(_SEED)
        answers = parser.predict(list(map(self.task.hide_gold, dialogues)))
        return list(answers) if isinstance(answers, Iterator) else answers

    def _context(self) -> Context:
        labels = self.task.labels(self.train)
        context = Context(seed=_SEED, labels=labels, score=self.task.selection_score)
        if self.parser_class.uses_encoder is not False:
            context.locate_encoder = lambda: encoder_folder(TINY, "")
        return context


class Check(BaseModel):
    """One promise."""

    attempt: Callable[[Trial], None]
    #: Why it matters, or the usual cure.
    advice: str
    #: It is tried only if these passed.
    needs: tuple[str, ...] = ()
    #: Whether it must not share a process with the first training.
    is_in_new_process: bool = False


CHECKS = {
    "training": Check(
        attempt=Trial.trains,
        advice=f"`fit(train, dev, context)` gets {_TRAIN} and {_DEV} dialogues here, and a tiny "
        "encoder. Settings that need more can be changed with --set.",
    ),
    "one answer per dialogue": Check(
        attempt=Trial.answers_each,
        advice="`predict(dialogues)` returns a list of links for each dialogue, even an empty one.",
        needs=("training",),
    ),
    "valid indices": Check(
        attempt=Trial.gives_valid_links,
        advice="Units count from 0, and the root is no unit.",
        needs=("one answer per dialogue",),
    ),
    "a one-unit dialogue": Check(
        attempt=Trial.parses_one_unit,
        advice="It has no pair of units, so its answer is [].",
        needs=("valid indices",),
    ),
    "a long dialogue": Check(
        attempt=Trial.parses_a_long_dialogue,
        advice="No test dialogue is cut. Work through a long one in overlapping windows, as "
        "parsers.toolkit.split_windows gives them.",
        needs=("valid indices",),
    ),
    "no speakers": Check(
        attempt=Trial.does_without_speakers,
        advice='With --no-speakers, and in some logs, every speaker is "".',
        needs=("valid indices",),
    ),
    "save": Check(
        attempt=Trial.saves,
        advice="`save(folder)` writes the model into a folder that exists. Offer it together with "
        "the classmethod `load(folder)`, or neither.",
        needs=("valid indices",),
    ),
    "load": Check(
        attempt=Trial.loads,
        advice="The classmethod `load(folder)` runs in a new process, and returns a parser with "
        "all that `fit` learned.",
        needs=("save",),
        is_in_new_process=True,
    ),
    "same seed, same result": Check(
        attempt=Trial.repeats,
        advice="Seed every generator of your own with `context.seed`. The global ones of random, "
        "NumPy and torch are seeded for you, if your file imports torch at its top.",
        needs=("valid indices",),
        is_in_new_process=True,
    ),
}


def run_checks(argument: Any, channel: Channel) -> None:
    """The function of a child. It stops at the first failure, which may have spoilt the parser."""
    errand = Errand.model_validate(argument)
    trial = Trial(errand)
    for name in errand.checks:
        try:
            CHECKS[name].attempt(trial)
        except _NotOfferedError:
            channel.send(check=name, status=SKIPPED, reason="It is optional, and not offered.")
            return
        except Exception as error:
            traceback.print_exc()
            channel.send(check=name, status=FAILED, reason=explain(error) + _place(error, errand))
            return
        channel.send(check=name, status=PASSED, reason="")


def _place(error: Exception, errand: Errand) -> str:
    """The innermost line of the parser's own file."""
    installed: str = getattr(sys.modules.get(str(errand.source.module)), "__file__", "")
    own = errand.source.file or installed
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename == str(own)]
    return f" ({Path(own).name}, line {frames[-1].lineno}: {frames[-1].line})" if frames else ""


def _confidence(link: Link | None) -> float:
    return (link and link.confidence) or 0.0
