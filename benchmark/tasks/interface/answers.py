"""Answers: checking them, and reading and writing the files that hold them."""

import reprlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numpy as np
from pydantic_core import to_jsonable_python

from benchmark.data.corpora.manifest import Corpus
from benchmark.data.reading import Source, read_source
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError
from benchmark.tasks import predictions
from benchmark.tasks.interface.examples import Example, Examples

Answer = TypeVar("Answer")


class Answers(Examples[Example], Generic[Example, Answer]):
    """`check_answer` is required."""

    #: What `predict` must return for an example, for error messages.
    answer_advice = ""
    #: The key of an answer in a predictions file, and where it belongs in an exported test file.
    answer_key, answer_place = "answer", "answers"
    predictions_version = predictions.FORMAT_VERSION

    @abstractmethod
    def check_answer(self, example: Example, answer: Any) -> Answer:
        """Return an answer in normal form, or raise a ValueError that says what is wrong.

        It gets what `predict` returned, and also the JSON of what it has returned itself.
        """

    def validate(
        self, examples: Sequence[Example], answers: Any, source: str = "The result of `predict`"
    ) -> list[Answer]:
        """All answers in normal form, or an error that names `source` and the example."""
        answers = list(answers) if isinstance(answers, (Iterator, np.ndarray)) else answers
        if not isinstance(answers, (list, tuple)):
            raise BenchmarkError(
                f"{source} is {reprlib.repr(answers)}. Give a list of {len(examples)} answers."
            )
        self.check_count(len(answers), examples, source)
        checked = []
        for position, (example, answer) in enumerate(zip(examples, answers, strict=True)):
            try:
                checked.append(self.check_answer(example, answer))
            except (AttributeError, BenchmarkError, LookupError, TypeError, ValueError) as error:
                advice = f". Give {self.answer_advice}." if self.answer_advice else ""
                where = f"{source}, {self.name_example(position, example)}"
                kind = f"{type(error).__name__}: " * isinstance(error, LookupError)
                raise BenchmarkError(f"{where}: {kind}{error}{advice}") from error
        return checked

    def check_count(self, count: int, examples: Sequence[Example], source: str) -> None:
        """Name the first example that lacks an answer, or the first answer too many."""
        if count != len(examples):
            first = f"{self.examples.removesuffix('s')} {len(examples)} is the first too many"
            if count < len(examples):
                first = f"{self.name_example(count, examples[count])} is the first without one"
            raise BenchmarkError(
                f"{source} has answers for {count:,} {self.examples}, but the gold data has "
                f"{len(examples):,}: {first}. Give one for each, in their order, even an empty "
                "one. For a file, check the corpus, the split, and the --profile if it has caps."
            )

    def relabel_answer(self, answer: Answer, labels: Mapping[str, str]) -> Answer:
        """The same for an answer in normal form."""
        return answer

    def format_predictions(self, examples: Sequence[Example], answers: Sequence[Answer]) -> str:
        """The content of a predictions file. It holds no corpus text."""
        entries = [
            {"fingerprint": self.fingerprint(example), self.answer_key: to_jsonable_python(answer)}
            for example, answer in zip(examples, answers, strict=True)
        ]
        return predictions.format_entries(self.name, self.examples, entries)

    def read_predictions(self, path: Path, examples: Sequence[Example]) -> list[Answer]:
        """The validated answers of a predictions file, exactly as it has them."""
        source = read_source(path)
        if not predictions.is_json(source):
            return self.read_official(source, examples)
        return self.read_entries(source, examples)

    def read_entries(self, source: Source, examples: Sequence[Example]) -> list[Answer]:
        """The answers of a file as `format_predictions` writes it."""
        entries = predictions.read_entries(source, self.name, self.examples, self.answer_key)
        self.check_count(len(entries), examples, source.name)
        entries = predictions.in_gold_order(source, entries, list(map(self.fingerprint, examples)))
        return self.validate(examples, [entry[self.answer_key] for entry in entries], source.name)

    def import_predictions(
        self,
        given: Path | Sequence[Any],
        examples: Sequence[Example],
        labels: Mapping[str, str] | None = None,
        allow_missing: bool = False,
    ) -> predictions.Imported[Answer]:
        """The answers in a user's file or list, with new names for those labels in `labels`.

        Override this to read other systems' formats, or to take `allow_missing`. `verify` does not
        call it, so a change here never changes a stored score.
        """
        if allow_missing:
            raise BenchmarkError(
                f"The task {self.name} needs answers for all {self.examples}. "
                "Leave out --allow-missing."
            )
        if isinstance(given, Path):
            answers = self.read_predictions(given, examples)
        else:
            unwrapped = self._without_text(given, examples)
            answers = self.validate(examples, unwrapped, predictions.name_of(given))
        if labels:
            answers = self.validate(examples, [self.relabel_answer(x, labels) for x in answers])
        return predictions.Imported(answers)

    def import_with(
        self,
        given: Path | Sequence[Any],
        examples: Sequence[Example],
        options: predictions.ImportOptions,
    ) -> predictions.Imported[Answer]:
        """`import_predictions` with all of a user's options, some of which most tasks refuse."""
        options.refuse_matching(self.name)
        return self.import_predictions(given, examples, options.labels, options.allow_missing)

    def _without_text(self, given: Sequence[Any], examples: Sequence[Any]) -> list[Any]:
        """A parsed dialogue stands for its links."""
        answers = list(given)
        for position, (example, answer) in enumerate(zip(examples, given, strict=False)):
            if isinstance(answer, Dialogue):
                if self.fingerprint(cast(Example, answer)) != self.fingerprint(example):
                    raise BenchmarkError(f"Parse {position} is of another text than its gold one.")
                answers[position] = answer.links
        return answers

    def read_official(self, source: Source, examples: Sequence[Example]) -> list[Answer]:
        """The answers of a file in the task's own format, if it has one."""
        raise BenchmarkError(f"{source.name} is not JSON. Write it as `run` writes predictions.")

    def convert(
        self, file: Path, examples: Sequence[Example], answers: Sequence[Answer], out: Path | None
    ) -> str:
        """The answers in that format, as the content of `out`. `file` holds the examples."""
        raise BenchmarkError(f"The task {self.name} has no official format. Check GOLD and --task.")

    def detect(self, gold: Corpus | Path, predicted: Path) -> str | None:
        """The task's name if these files show that it is meant; None leaves them to others."""
        name, own = self.name, self.layers
        is_own = gold.suffix[1:] in own if isinstance(gold, Path) else name in gold.tasks[:1]
        stated = predictions.stated_task(predicted)
        return name if stated == name or (is_own and not stated) else None

    def difference(self, old: Answer, new: Answer) -> tuple[object, object] | None:
        """The parts in which two answers differ by more than rounding, if they do."""
        return None if old == new else (reprlib.repr(old), reprlib.repr(new))

    def unmapped_labels(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> dict[str, int]:
        """How often the answers have each label that neither the task nor the gold data knows."""
        return {}
