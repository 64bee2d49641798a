"""Segmentation and connective detection, each on treebanked and on plain input."""

import logging
import reprlib
from abc import abstractmethod
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import Any

from benchmark.data.corpora.manifest import Corpus
from benchmark.data.documents import Document, Token
from benchmark.data.reading import Source, read_source
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.scoring.analysis import Analysis
from benchmark.scoring.counts import Counts
from benchmark.tasks.disrpt import breakdowns
from benchmark.tasks.disrpt.base import DocumentTask, Item
from benchmark.tasks.disrpt.formats import official, token_files
from benchmark.tasks.disrpt.formats.token_lines import Label, Line

Span = tuple[int, int]

log = logging.getLogger(__name__)


class TaggingTask(DocumentTask[Item]):
    """A tagging task puts a label on some tokens, and is scored by F1."""

    metrics = {"f1": "F1"}  # noqa: RUF012
    main_metric = "f1"
    #: The task's title without its kind of input.
    group_title: str
    what_is_scored: str
    #: The labels of a token that begins an item, and of a token that is outside every item.
    beginning: Label
    outside: Label

    def __init__(self, is_treebanked: bool) -> None:
        self.is_treebanked = is_treebanked
        kind = "treebanked" if is_treebanked else "plain"
        self.name, self.title = f"{self.group}-{kind}", f"{self.group_title}, {kind}"
        self.layers = ("conllu",) if is_treebanked else ("tok", "conllu")
        if self.name == "segmentation-plain":
            self.usage = "parse MODEL FILE --segmenter THIS_FOLDER"
        given = "sentences and their syntax" if is_treebanked else "tokens, without sentences"
        self.legend = f"Systems get {given}. Scores are F1 in percent over {self.what_is_scored}."

    @abstractmethod
    def items_in(self, lines: Sequence[Line]) -> list[Item]:
        """Return the answer that the labels on a document's token lines give."""

    @abstractmethod
    def token_labels(self, answer: list[Item]) -> Mapping[int, Label]:
        """Return an answer's labels by token index. This is the inverse of `items_in`."""

    def gold_answer(self, example: Document) -> list[Item]:
        return list(getattr(example, self.answer_key))

    def analyse(self, examples: Sequence[Document], answers: Sequence[list[Item]]) -> Analysis:
        found = {name: breakdowns.COUNTERS[name](examples, answers) for name in self.breakdowns}
        return Analysis(by_example=self.tally(examples, answers), breakdowns=found)

    def covers(self, corpus: Corpus) -> bool:
        if corpus.folder is None or not super().covers(corpus):
            return super().covers(corpus)
        split = next(
            name
            for name, source in corpus.splits.items()
            if source.layers.keys() & set(self.layers)
        )
        return any(map(self.gold_answer, self.read_input(self.gold_file(corpus, split))))

    def read_input(self, path: Path) -> list[Document]:
        # A file may be labelled for both tasks.
        others: dict[str, Any] = dict.fromkeys({"starts", "connectives"} - {self.answer_key}, ())
        documents = [
            replace(document, **others)
            for document in token_files.read_documents(read_source(path))
        ]
        if self.is_treebanked:
            return documents
        return [
            replace(document, tokens=tuple(map(Token, document.words)), sentences=())
            for document in documents
        ]

    def read_gold(self, path: Path) -> list[Document]:
        documents = self.read_input(path)
        if not any(map(self.gold_answer, documents)):
            raise BenchmarkError(
                f"{path} marks no {self.counted} to learn from or score against. Put "
                f"{' or '.join(self.beginning.value)} in the last column, or change --task."
            )
        return documents

    def load(self, corpus: Corpus, split: str) -> list[Document]:
        documents = super().load(corpus, split)
        if self.is_treebanked and not any(
            token.upos or token.deprel for document in documents for token in document.tokens
        ):
            file = self.gold_file(corpus, split)
            log.warning("%s has no syntax. Parse it, or use --task %s-plain.", file, self.group)
        return documents

    def fingerprint(self, example: Document) -> str:
        return digest_json(example.words)[:12]

    def read_official(self, source: Source, examples: Sequence[Document]) -> list[list[Item]]:
        answers = list(map(self.items_in, official.align_tokens(source, examples)))
        if not any(answers):
            log.warning("%s has no %s.", source.name, " or ".join(self.beginning.value))
        return answers

    def format_official(
        self, file: Path, examples: Sequence[Document], answers: Sequence[list[Item]] | None
    ) -> str:
        waiting: defaultdict[tuple[str, str], deque[list[Item]]] = defaultdict(deque)
        for document, answer in zip(examples, answers or [[]] * len(examples), strict=True):
            waiting[document.id, self.fingerprint(document)].append(answer)

        def labels_for(document: Document) -> Mapping[int, Label] | None:
            queue = waiting[document.id, self.fingerprint(document)]
            return self.token_labels(queue.popleft()) if queue else None

        return official.relabel_tokens(read_source(file), labels_for, self.outside)

    def export(
        self, corpus: Corpus, split: str, by_source: Mapping[str, Sequence[Document]]
    ) -> dict[str, str]:
        files = super().export(corpus, split, by_source)
        if self.is_treebanked or f"{split}.tok" in files:
            return files
        # The corpus has only a treebank, whose sentences and syntax this task withholds.
        examples = [document for part in by_source.values() for document in part]
        shown = map(self.hide_gold, examples) if split == "test" else examples
        labels = [self.token_labels(self.gold_answer(document)) for document in shown]
        return {f"{split}.tok": official.format_plain(examples, labels)}

    def report(self, totals: dict[str, dict[str, Any]]) -> dict[str, Any]:
        return Counts(**totals["f1"]).as_json()


class SegmentationTask(TaggingTask[int]):
    """An answer lists the first token of each discourse unit."""

    group, group_title = "segmentation", "Segmentation"
    what_is_scored = "the tokens that begin a discourse unit"
    conventions = ("starts",)
    breakdowns = breakdowns.START_BREAKDOWNS
    answer_key, counted = "starts", "units"
    answer_advice = "the indices of the tokens that begin a unit, from 0"
    beginning, outside = Label.START, Label.NO_START

    def items_in(self, lines: Sequence[Line]) -> list[int]:
        return list(token_files.starts_in(lines))

    def token_labels(self, answer: list[int]) -> Mapping[int, Label]:
        return dict.fromkeys(answer, Label.START)

    def check_items(self, document: Document, items: list[Any]) -> list[int]:
        starts = sorted(_index(item, len(document.tokens) - 1) for item in items)
        for first, second in pairwise(starts):
            if first == second:  # most likely a 0 or 1 for each token
                raise ValueError(f"token {first} is named twice")
        return starts


class ConnectiveTask(TaggingTask[Span]):
    """An answer lists the (start, stop) of each connective."""

    group, group_title = "connectives", "Connective detection"
    what_is_scored = "connectives, whose first and last token must both be right"
    conventions = ("exact-spans",)
    breakdowns = breakdowns.CONNECTIVE_BREAKDOWNS
    answer_key = counted = "connectives"
    answer_advice = "the (start, stop) of each connective, as in a slice of the tokens"
    beginning, outside = Label.CONNECTIVE, Label.NO_CONNECTIVE

    def items_in(self, lines: Sequence[Line]) -> list[Span]:
        return list(token_files.connectives_in(lines))

    def token_labels(self, answer: list[Span]) -> Mapping[int, Label]:
        return {
            index: Label.CONNECTIVE if index == start else Label.INSIDE
            for start, stop in answer
            for index in range(start, stop)
        }

    def check_items(self, document: Document, items: list[Any]) -> list[Span]:
        spans = []
        for item in items:
            if not hasattr(item, "__len__") or len(item) != 2:
                raise ValueError(f"{reprlib.repr(item)} is no pair")
            start, stop = (_index(end, len(document.tokens)) for end in item)
            if start >= stop:
                raise ValueError(f"({start}, {stop}) holds no token")
            spans.append((start, stop))
        for first, second in pairwise(sorted(spans)):
            if second[0] < first[1]:
                raise ValueError(f"{first} and {second} overlap")
        return sorted(spans)


def _index(value: Any, highest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) <= highest:
        raise ValueError(f"{reprlib.repr(value)} is not a whole number from 0 to {highest}")
    return int(value)
