"""What the DISRPT tasks share: their examples are documents."""

import reprlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from benchmark.data.disrpt import masking, predictions
from benchmark.data.documents import Document
from benchmark.data.manifest import Corpus, layer_of
from benchmark.data.reading import Source, read_source
from benchmark.data.splits import layer_file
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.scoring.counts import Counts
from benchmark.scoring.documents import SCORER_VERSION
from benchmark.tasks.base import Scores, Task

SUITE = "disrpt"

Item = TypeVar("Item")


class DocumentTask(Task[Document, list[Item]]):
    """An answer is a list, which a predictions file holds under `answer_key`."""

    suite = SUITE
    examples = "documents"
    scorer_version = SCORER_VERSION
    predictions_version = predictions.FORMAT_VERSION
    answer_key: str
    #: What `statistics` calls the items of the gold answers.
    counted: str
    #: The suffixes of the files that can hold its gold data, the best first.
    layers: tuple[str, ...]
    #: What `predict` must return for a document.
    answer_advice: str

    @abstractmethod
    def read_input(self, path: Path) -> list[Document]:
        """The documents of a file as this task shows them, with the gold answers if it has any."""

    @abstractmethod
    def check_items(self, document: Document, items: list[Any]) -> list[Item]:
        """An answer in normal form, or a ValueError that says what is wrong."""

    @abstractmethod
    def read_official(self, source: Source, examples: Sequence[Document]) -> list[list[Item]]:
        """The answers of a file in the shared task's format."""

    @abstractmethod
    def format_official(
        self, file: Path, examples: Sequence[Document], answers: Sequence[list[Item]] | None
    ) -> str:
        """The part of `file` that the examples come from, with these answers or with none."""

    @abstractmethod
    def gold_answer(self, example: Document) -> list[Item]:
        """What a perfect system would return."""

    def gold_file(self, corpus: Corpus, split: str) -> Path:
        """The file of a split, fetched if need be. A held-out dev split lies in train's."""
        split = "train" if split == "dev" and corpus.holds_dev_out else split
        return layer_file(corpus, split, self.layers)

    def covers(self, corpus: Corpus) -> bool:
        if corpus.folder is None:
            return super().covers(corpus)
        return any(one.layers.keys() & set(self.layers) for one in corpus.splits.values())

    def load(self, corpus: Corpus, split: str) -> list[Document]:
        documents = self.read_gold(self.gold_file(corpus, split))
        return [replace(document, corpus=corpus.name) for document in documents]

    def refuse_masked(self, examples: Sequence[Document], source: str) -> None:
        masking.refuse_masked(examples, source)

    def digest(self, examples: Sequence[Document]) -> str:
        return digest_json([[_input(one), self.gold_answer(one)] for one in examples])

    def statistics(self, examples: Sequence[Document]) -> dict[str, int]:
        return {
            "documents": len(examples),
            "masked_documents": sum(map(masking.is_masked, examples)),
            "sentences": sum(len(one.sentences) for one in examples),
            "tokens": sum(len(one.tokens) for one in examples),
            self.counted: sum(len(self.gold_answer(one)) for one in examples),
        }

    def overlap(self, earlier: Sequence[Document], later: Sequence[Document]) -> tuple[int, int]:
        seen = set(map(_text, earlier))
        return sum(_text(document) in seen for document in later), 0

    def hide_gold(self, example: Document) -> Document:
        pairs = tuple(replace(pair, label=None) for pair in example.pairs)
        return replace(example, starts=(), connectives=(), pairs=pairs)

    def hide_speakers(self, example: Document) -> Document:
        sentences = tuple(replace(sentence, speaker="") for sentence in example.sentences)
        return replace(example, sentences=sentences)

    def validate(self, examples: Sequence[Document], answers: Any) -> list[list[Item]]:
        if isinstance(answers, Iterator):
            answers = list(answers)
        if not isinstance(answers, (list, tuple)) or len(answers) != len(examples):
            raise BenchmarkError(
                f"`predict` returned {reprlib.repr(answers)} for {len(examples)} documents. "
                f"Return a list with one answer for each: {self.answer_advice}."
            )
        return self._checked(examples, answers, "The result of `predict`")

    def format_predictions(
        self, examples: Sequence[Document], answers: Sequence[list[Item]]
    ) -> str:
        marks = list(map(self.fingerprint, examples))
        return predictions.format_predictions(self.name, self.answer_key, marks, answers)

    def read_predictions(self, path: Path, examples: Sequence[Document]) -> list[list[Item]]:
        source = read_source(path)
        if not predictions.is_json(source):
            return self.read_official(source, examples)
        if (stated := predictions.stated_task(source)) not in (None, self.name):
            raise BenchmarkError(
                f"{source.name} was predicted for {stated}, not for {self.name}. Change --task."
            )
        marks = list(map(self.fingerprint, examples))
        answers = predictions.read_answers(source, self.answer_key, marks)
        return self._checked(examples, answers, source.name)

    def total(self, examples: Sequence[Document], answers: Sequence[list[Item]]) -> Counts:
        """Pooled over the documents."""
        tallies = self.analyse(examples, answers).by_example[self.main_metric]
        return Counts(sum(tallies.hits), sum(tallies.gold), sum(tallies.predicted))

    def describe(self, example: Document) -> str:
        return f"{example.id}: {_text(example)[:50]}"

    def export(self, corpus: Corpus, split: str, examples: Sequence[Document]) -> dict[str, str]:
        file = self.gold_file(corpus, split)
        answers = None if split == "test" else list(map(self.gold_answer, examples))
        return {f"{split}.{layer_of(file)}": self.format_official(file, examples, answers)}

    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        return [{"score": self.name, **scores.counts}]

    def _checked(
        self, examples: Sequence[Document], answers: Sequence[Any], source: str
    ) -> list[list[Item]]:
        checked = []
        for position, (document, answer) in enumerate(zip(examples, answers, strict=True)):
            try:
                if isinstance(answer, (str, bytes, Mapping)) or not hasattr(answer, "__iter__"):
                    raise ValueError(f"{reprlib.repr(answer)} is no list")
                items = answer.tolist() if hasattr(answer, "tolist") else answer
                checked.append(self.check_items(document, list(items)))
            except (TypeError, ValueError) as error:
                raise BenchmarkError(
                    f"{source}, document {position} ({document.id}): {error}. "
                    f"Give {self.answer_advice}."
                ) from error
        return checked


def _input(document: Document) -> list[Any]:
    return [
        [(t.form, t.lemma, t.upos, t.xpos, t.features, t.head, t.deprel) for t in document.tokens],
        [(one.start, one.stop, one.speaker) for one in document.sentences],
        [
            (one.first.text, one.first.tokens, one.second.text, one.second.tokens, one.direction)
            for one in document.pairs
        ],
    ]


def _text(document: Document) -> str:
    units = (one.text for pair in document.pairs for one in (pair.first, pair.second))
    return " ".join(document.words or units)
