"""A parser tried in a child process on the bundled sample: what holds for every task."""

from collections.abc import Callable, Iterator
from functools import cached_property
from numbers import Integral
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from pydantic import BaseModel

from benchmark.context import Context
from benchmark.data.manifest import get_corpus
from benchmark.errors import BenchmarkError
from benchmark.harness.encoders import TINY, encoder_folder
from benchmark.harness.profile import SAMPLE_PROFILE, load_profile
from benchmark.harness.registry import ParserSource, saving_methods
from benchmark.harness.stages import seed_globally
from benchmark.parser import Parser
from benchmark.tasks import DEFAULT_TASK, get_task

_SEED, _TRAIN, _DEV, _TEST = 1, 8, 2, 4


class Errand(BaseModel):
    """What one child is to check."""

    source: ParserSource
    settings: dict[str, Any]
    checks: list[str]
    #: Holds what one child leaves for the next.
    folder: Path
    task: str = DEFAULT_TASK


class NotOfferedError(Exception):
    """The parser lacks the optional part that a check is about."""


class Trial:
    """One parser, trained when a check first needs it."""

    nothing = "nothing"

    def __init__(self, errand: Errand) -> None:
        self.errand, self.task = errand, get_task(errand.task)
        corpus = get_corpus(load_profile(SAMPLE_PROFILE).for_task(errand.task).corpora[0])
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
        """What `predict` gives for the test examples."""
        return self._predict(self.parser, self.test)

    def trains(self) -> None:
        count = self.parser.parameter_count()
        if count is not None and not (isinstance(count, Integral) and count >= 0):
            raise BenchmarkError(f"`parameter_count` returned {count!r}. Return an int, or None.")

    def gives_valid_answers(self) -> None:
        answers = self.task.validate(self.test, self.returned)
        self.answers_file.write_text(self.task.format_predictions(self.test, answers))

    def does_without_speakers(self) -> None:
        train, dev, test = (
            list(map(self.task.hide_speakers, split)) for split in (self.train, self.dev, self.test)
        )
        self._answers(self.parser, test)
        self._answers(self._fitted(train[:2], dev[:1]), test[:1])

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
        parser.settings = self.parser_class.resolve_settings(self.errand.settings)
        self._check_same_answers(parser, "the loaded model")

    def repeats(self) -> None:
        self._check_same_answers(self.parser, "a second training")

    def differ(self, old: Any, new: Any) -> bool:
        """Whether two items of an answer do. None stands for one that is missing."""
        return bool(old != new)

    def _check_same_answers(self, parser: Parser, source: str) -> None:
        before = self.task.read_predictions(self.answers_file, self.test)
        for position, pair in enumerate(zip(before, self._answers(parser, self.test), strict=True)):
            for old, new in zip(*([*items, None] for items in pair), strict=False):
                if self.differ(old, new):
                    given, was = (self.nothing if one is None else one for one in (new, old))
                    raise BenchmarkError(
                        f"For {self.task.examples.removesuffix('s')} {position}, {source} gives "
                        f"{given} in place of {was}."
                    )

    def _fitted(self, train: list[Any], dev: list[Any]) -> Parser:
        parser_class = self.parser_class  # it may import torch, which is then seeded too
        seed_globally(_SEED)
        parser = parser_class(**self.errand.settings)
        parser.context = self._context()
        parser.context.checkpoints = Path(mkdtemp(dir=self.errand.folder))
        parser.fit(list(train), list(dev), parser.context)
        return parser

    def _answers(self, parser: Parser, examples: list[Any]) -> list[Any]:
        return self.task.validate(examples, self._predict(parser, examples))

    def _predict(self, parser: Parser, examples: list[Any]) -> Any:
        parser.context = self._context()
        seed_globally(_SEED)
        answers = parser.predict(list(map(self.task.hide_gold, examples)))
        return list(answers) if isinstance(answers, Iterator) else answers

    def _context(self) -> Context:
        labels = self.task.labels(self.train)
        context = Context(
            seed=_SEED, labels=labels, score=self.task.selection_score, task=self.task.name
        )
        if self.parser_class.uses_encoder is not False:
            context.locate_encoder = lambda: encoder_folder(TINY, "")
        return context


class Check(BaseModel):
    """One promise."""

    attempt: Callable[[Any], None]
    #: Why it matters, or the usual cure.
    advice: str
    #: It is tried only if these passed.
    needs: tuple[str, ...] = ()
    #: Whether it must not share a process with the first training.
    is_in_new_process: bool = False


def with_common_checks(own: dict[str, Check], validity: str, examples: str) -> dict[str, Check]:
    """A task's own checks, in their place among the others. `validity` names one of them."""
    return {
        "training": Check(
            attempt=Trial.trains,
            advice=f"`fit(train, dev, context)` gets {_TRAIN} and {_DEV} {examples} here, and a "
            "tiny encoder. Settings that need more can be changed with --set.",
        ),
        **own,
        "no speakers": Check(
            attempt=Trial.does_without_speakers,
            advice='With --no-speakers, and in some logs, every speaker is "".',
            needs=(validity,),
        ),
        "save": Check(
            attempt=Trial.saves,
            advice="`save(folder)` writes the model into a folder that exists. Offer it together "
            "with the classmethod `load(folder)`, or neither.",
            needs=(validity,),
        ),
        "load": Check(
            attempt=Trial.loads,
            advice="The classmethod `load(folder)` runs in a new process, and returns a parser "
            "with all that `fit` learned.",
            needs=("save",),
            is_in_new_process=True,
        ),
        "same seed, same result": Check(
            attempt=Trial.repeats,
            advice="Seed every generator of your own with `context.seed`. The global ones of "
            "random, NumPy and torch are seeded for you, if your file imports torch at its top.",
            needs=(validity,),
            is_in_new_process=True,
        ),
    }
