"""A parser on trial in a child process, and the promises that hold for every task."""

from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from pydantic import BaseModel

from benchmark.context import Context
from benchmark.errors import BenchmarkError
from benchmark.parser import Parser
from benchmark.plugins.registry import ParserSource, saving_methods
from benchmark.profiles import SAMPLE_PROFILE, load_profile
from benchmark.runtime.pretrained import TINY, encoder_folder
from benchmark.runtime.seeds import seed_globally
from benchmark.tasks import Check, get_task
from benchmark.tasks.catalogue import get_corpus

_SEED, _TRAIN, _DEV, _TEST = 1, 8, 2, 4
_VALID = "valid answers"


class CheckRequest(BaseModel):
    """What one child is to check."""

    source: ParserSource
    settings: dict[str, Any]
    task: str
    checks: list[str] = []
    #: Holds what one child leaves for the next.
    folder: Path = Path()


class NotOfferedError(Exception):
    """The parser lacks the optional part that a check is about."""


class Trial:
    """One parser, trained when a check first needs it."""

    def __init__(self, request: CheckRequest) -> None:
        self.request, self.task = request, get_task(request.task)
        corpus = get_corpus(load_profile(SAMPLE_PROFILE).for_task(request.task).corpora[0])
        self.train, self.dev, self.test = (
            self.task.load(corpus, split)[:size]
            for split, size in (("train", _TRAIN), ("dev", _DEV), ("test", _TEST))
        )
        self.model_folder, self.answers_file = request.folder / "model", request.folder / "answers"

    @cached_property
    def parser_class(self) -> type[Parser]:
        return self.request.source.load()

    @cached_property
    def parser(self) -> Parser:
        return self._fitted(self.train, self.dev)

    def answers(self, examples: list[Any], parser: Parser | None = None) -> list[Any]:
        """The validated answers of `parser`, or by default of `self.parser`."""
        parser = parser or self.parser
        parser.context = self._context()
        seed_globally(_SEED)
        return self.task.validate(
            examples, parser.predict(list(map(self.task.hide_gold, examples)))
        )

    def trains(self) -> None:
        count = self.parser.parameter_count()
        if count is not None and not (isinstance(count, Integral) and count >= 0):
            raise BenchmarkError(f"`parameter_count` returned {count!r}. Return an int, or None.")

    def gives_valid_answers(self) -> None:
        answers = self.answers(self.test)
        self.answers_file.write_text(self.task.format_predictions(self.test, answers))

    def does_without_speakers(self) -> None:
        train, dev, test = (
            list(map(self.task.hide_speakers, split)) for split in (self.train, self.dev, self.test)
        )
        self.answers(test)
        self.answers(test[:1], self._fitted(train[:2], dev[:1]))

    def saves(self) -> None:
        offered = saving_methods(self.parser_class)
        if not offered:
            raise NotOfferedError
        if missing := {"save", "load"} - offered:
            raise BenchmarkError(f"It has `{offered.pop()}`, but no `{missing.pop()}`.")
        self.model_folder.mkdir()
        self.parser.save(self.model_folder)

    def loads(self) -> None:
        parser = self.parser_class.load(self.model_folder)
        if not isinstance(parser, Parser):
            raise BenchmarkError(f"`load` returned {parser!r}, not the parser.")
        parser.settings = self.parser_class.resolve_settings(self.request.settings)
        self._check_same_answers(parser, "the loaded model")

    def repeats(self) -> None:
        self._check_same_answers(self.parser, "a second training")

    def _check_same_answers(self, parser: Parser, source: str) -> None:
        before = self.task.read_predictions(self.answers_file, self.test)
        for position, pair in enumerate(zip(before, self.answers(self.test, parser), strict=True)):
            if found := self.task.difference(*pair):
                example = self.task.name_example(position, self.test[position])
                raise BenchmarkError(f"For {example}, {source} gives {found[1]} for {found[0]}.")

    def _fitted(self, train: list[Any], dev: list[Any]) -> Parser:
        parser_class = self.parser_class  # it may import torch, which is then seeded too
        seed_globally(_SEED)
        parser = parser_class(**self.request.settings)
        parser.context = self._context()
        parser.context.checkpoints = Path(mkdtemp(dir=self.request.folder))
        parser.fit(list(train), list(dev), parser.context)
        return parser

    def _context(self) -> Context:
        labels = self.task.labels(self.train)
        context = Context(
            seed=_SEED, labels=labels, score=self.task.selection_score, task=self.task.name
        )
        context.cache = self.request.folder / "cache"
        if self.parser_class.uses_encoder is not False:
            context.locate_encoder = lambda: encoder_folder(TINY, "")
        return context


def checks_of(task_name: str) -> dict[str, Check]:
    """The task's checks by name, in the order in which they run."""
    task = get_task(task_name)
    return {
        "training": Check(
            Trial.trains,
            f"`fit(train, dev, context)` gets {_TRAIN} and {_DEV} {task.examples} here, and a "
            "tiny encoder. Settings that need more can be changed with --set.",
        ),
        _VALID: Check(
            Trial.gives_valid_answers,
            f"`predict({task.examples})` returns one answer for each, even an empty one. "
            "Indices count from 0.",
            needs="training",
        ),
        **{
            name: replace(check, needs=check.needs or _VALID) for name, check in task.checks.items()
        },
        "no speakers": Check(
            Trial.does_without_speakers,
            'With --no-speakers, and in some logs, every speaker is "".',
            needs=_VALID,
        ),
        "save": Check(
            Trial.saves,
            "`save(folder)` writes the model into a folder that exists. Offer it together with "
            "the classmethod `load(folder)`, or neither.",
            needs=_VALID,
        ),
        "load": Check(
            Trial.loads,
            "The classmethod `load(folder)` runs in a new process, and returns a parser with all "
            "that `fit` learned.",
            needs="save",
            is_in_new_process=True,
        ),
        "same seed, same result": Check(
            Trial.repeats,
            "Seed every generator of your own with `context.seed`. The global ones of random, "
            "NumPy and torch are seeded for you, if your file imports torch at its top.",
            needs=_VALID,
            is_in_new_process=True,
        ),
    }
