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
    """This part of a task handles answers. A subclass must write `check_answer`."""

    #: What `predict` must return for an example, for error messages.
    answer_advice = ""
    #: The key of an answer in a predictions file, and where it belongs in an exported test file.
    answer_key, answer_place = "answer", "answers"
    predictions_version = predictions.FORMAT_VERSION

    @abstractmethod
    def check_answer(self, example: Example, answer: Any) -> Answer:
        """Return an answer in normal form, or raise a ValueError that says what is wrong.

        The answer is what `predict` returned, or this method's own result read back from JSON.
        """

    def validate(
        self, examples: Sequence[Example], answers: Any, source: str = "The result of `predict`"
    ) -> list[Answer]:
        """Return all answers in normal form, or raise an error naming `source` and the example."""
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
                kind = f"{type(error).__name__}: " if isinstance(error, LookupError) else ""
                raise BenchmarkError(f"{where}: {kind}{error}{advice}") from error
        return checked

    def check_count(self, count: int, examples: Sequence[Example], source: str) -> None:
        """Refuse a wrong number of answers, and name the first that is missing or extra."""
        if count != len(examples):
            first = f"{self.examples.removesuffix('s')} {len(examples)} is the first extra one"
            if count < len(examples):
                first = f"{self.name_example(count, examples[count])} is the first without one"
            raise BenchmarkError(
                f"{source} has answers for {count:,} {self.examples}, but the gold data has "
                f"{len(examples):,}: {first}. Give one for each, in their order, even an empty "
                "one. For a file, check the corpus, the split, and the --profile if it has caps."
            )

    def relabel_answer(self, answer: Answer, labels: Mapping[str, str]) -> Answer:
        """Return an answer in normal form with its labels renamed as `labels` says."""
        return answer

    def format_predictions(self, examples: Sequence[Example], answers: Sequence[Answer]) -> str:
        """Return the content of a predictions file, which holds no corpus text."""
        entries = [
            {"fingerprint": self.fingerprint(example), self.answer_key: to_jsonable_python(answer)}
            for example, answer in zip(examples, answers, strict=True)
        ]
        return predictions.format_entries(self.name, self.examples, entries)

    def read_predictions(self, path: Path, examples: Sequence[Example]) -> list[Answer]:
        """Return the validated answers of a predictions file, with no label renamed."""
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
        """Return the answers in a user's file or list, with labels renamed as `labels` says.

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
            answers = self.validate(
                examples, [self.relabel_answer(answer, labels) for answer in answers]
            )
        return predictions.Imported(answers)

    def import_with(
        self,
        given: Path | Sequence[Any],
        examples: Sequence[Example],
        options: predictions.ImportOptions,
    ) -> predictions.Imported[Answer]:
        """Call `import_predictions` with a user's options. Most tasks refuse some of them."""
        options.refuse_matching(self.name)
        return self.import_predictions(given, examples, options.labels, options.allow_missing)

    def _without_text(self, given: Sequence[Any], examples: Sequence[Any]) -> list[Any]:
        """Replace each parsed dialogue among the answers by its links."""
        answers = list(given)
        for position, (example, answer) in enumerate(zip(examples, given, strict=False)):
            if isinstance(answer, Dialogue):
                if self.fingerprint(cast(Example, answer)) != self.fingerprint(example):
                    raise BenchmarkError(
                        f"Parse {position} has another text than its gold example."
                    )
                answers[position] = answer.links
        return answers

    def read_official(self, source: Source, examples: Sequence[Example]) -> list[Answer]:
        """The answers of a file in the task's own format, if it has one."""
        raise BenchmarkError(f"{source.name} is not JSON. Write it as `run` writes predictions.")

    def convert(
        self, file: Path, examples: Sequence[Example], answers: Sequence[Answer], out: Path | None
    ) -> str:
        """Return the answers in the official format, for `out`. `file` holds the examples."""
        raise BenchmarkError(f"The task {self.name} has no official format. Check GOLD and --task.")

    def detect(self, gold: Corpus | Path, predicted: Path) -> str | None:
        """Return the task's name if these files are meant for it, and otherwise None."""
        name, layers = self.name, self.layers
        is_for_task = (
            gold.suffix[1:] in layers if isinstance(gold, Path) else name in gold.tasks[:1]
        )
        stated = predictions.stated_task(predicted)
        return name if stated == name or (is_for_task and not stated) else None

    def difference(self, old: Answer, new: Answer) -> tuple[object, object] | None:
        """The parts in which two answers differ by more than rounding, if they do."""
        return None if old == new else (reprlib.repr(old), reprlib.repr(new))

    def unmapped_labels(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> dict[str, int]:
        """How often the answers have each label that neither the task nor the gold data knows."""
        return {}
