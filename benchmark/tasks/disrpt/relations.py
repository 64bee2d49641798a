"""Relation classification: the label of each given pair of units."""

import logging
import reprlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark.data.corpora.download import split_file
from benchmark.data.corpora.manifest import Corpus
from benchmark.data.documents import Document
from benchmark.data.reading import Source, read_source
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.scoring.analysis import Analysis
from benchmark.scoring.counts import Counts
from benchmark.tasks.disrpt import breakdowns
from benchmark.tasks.disrpt.base import DocumentTask
from benchmark.tasks.disrpt.formats import official
from benchmark.tasks.disrpt.formats.relation_files import read_pairs
from benchmark.tasks.disrpt.formats.token_files import read_documents

_SYNTAX = "conllu"

log = logging.getLogger(__name__)


class RelationTask(DocumentTask[str]):
    """An answer has a label for each of the document's pairs."""

    name = "relations"
    title = "Relation classification"
    metrics = {"accuracy": "Accuracy"}  # noqa: RUF012
    main_metric = "accuracy"
    labelled_metrics = (main_metric,)
    conventions = ("labels",)
    legend = (
        "Systems get two units, their direction and the parsed document. Scores are accuracy in "
        "percent over the pairs."
    )
    breakdowns = breakdowns.RELATION_BREAKDOWNS
    confusion_legend = (
        "Each line takes the pairs of one gold relation, and says how many of them got each label."
    )
    layers = ("rels",)
    answer_key, counted = "labels", "relations"
    answer_advice = "a label for each of its pairs, in their order"

    def read_input(self, path: Path) -> list[Document]:
        beside = path.with_suffix(f".{_SYNTAX}")
        return _read(path, beside if beside.is_file() else None)

    def read_gold(self, path: Path) -> list[Document]:
        return _labelled(_read(path, None), path)

    def load(self, corpus: Corpus, split: str) -> list[Document]:
        path = self.gold_file(corpus, split)
        documents = _labelled(_read(path, _syntax_file(corpus, split)), path)
        return [replace(document, corpus=corpus.name) for document in documents]

    def fingerprint(self, example: Document) -> str:
        # The texts are left out, because they differ with and without the .conllu file.
        pairs = [(pair.first.tokens, pair.second.tokens, pair.direction) for pair in example.pairs]
        return digest_json([example.id, pairs])[:12]

    def gold_answer(self, example: Document) -> list[str]:
        return [pair.label for pair in example.pairs if pair.label]

    def spell_label(self, label: str) -> str:
        return label.strip()

    def relabel_gold(self, example: Document, labels: Mapping[str, str]) -> Document:
        pairs = (
            replace(pair, label=labels.get(pair.label or "", pair.label)) for pair in example.pairs
        )
        return replace(example, pairs=tuple(pairs))

    def relabel_answer(self, answer: list[str], labels: Mapping[str, str]) -> list[str]:
        return [labels.get(label, label) for label in answer]

    def label_counts(self, examples: Sequence[Document]) -> Counter[str]:
        return Counter(label for document in examples for label in self.gold_answer(document))

    def check_items(self, document: Document, items: list[Any]) -> list[str]:
        if len(items) != len(document.pairs):
            raise ValueError(f"{len(items)} labels for {len(document.pairs)} pairs")
        for item in items:
            if not (isinstance(item, str) and item.strip()) or set(item) & set("\t\r\n"):
                raise ValueError(f"{reprlib.repr(item)} is no label")
        return list(map(str, items))

    def read_official(self, source: Source, examples: Sequence[Document]) -> list[list[str]]:
        answers = official.align_labels(source, examples)
        known = self.label_counts(examples)
        given = {label for labels in answers for label in labels} - known.keys()
        if given & {"_"}:
            log.warning("%s: the rows without a label count as errors.", source.name)
        if miscased := sorted(label for label in given if label.lower() in map(str.lower, known)):
            log.warning("%s: letter case counts, so %s is wrong.", source.name, miscased[0])
        return answers

    def format_official(
        self, file: Path, examples: Sequence[Document], answers: Sequence[list[str]] | None
    ) -> str:
        rows = [pair.row for document in examples for pair in document.pairs]
        labels = (
            [label for answer in answers for label in answer] if answers else [None] * len(rows)
        )
        return official.relabel_rows(read_source(file), dict(zip(rows, labels, strict=True)))

    def join_official(self, texts: Sequence[str], parts: Sequence[Sequence[Document]]) -> str:
        return official.join_rows(texts, parts)

    def export(
        self, corpus: Corpus, split: str, by_source: Mapping[str, Sequence[Document]]
    ) -> dict[str, str]:
        files = super().export(corpus, split, by_source)
        treebanks = [
            _unlabelled_treebank(syntax, {document.id for document in documents})
            for source, documents in by_source.items()
            if (syntax := _syntax_file(corpus, source))
        ]
        return files | ({f"{split}.{_SYNTAX}": "".join(treebanks)} if treebanks else {})

    def count(self, example: Document, answer: list[str]) -> dict[str, Counts]:
        # Each pair has one gold and one given label, so the F1 of these counts is the accuracy.
        gold = enumerate(pair.label for pair in example.pairs)
        return {"accuracy": Counts.compare(set(gold), set(enumerate(answer)))}

    def report(self, totals: dict[str, dict[str, Any]]) -> dict[str, Any]:
        counts = Counts(**totals["accuracy"])
        return {"hits": counts.hits, "gold": counts.gold, "accuracy": counts.f1}

    def analyse(self, examples: Sequence[Document], answers: Sequence[list[str]]) -> Analysis:
        return breakdowns.analyse_relations(examples, answers, self.tally(examples, answers))


def _syntax_file(corpus: Corpus, split: str) -> Path | None:
    """Return the split's .conllu file, if it has one.

    The .tok file is never used: one of those counts ellipsis nodes, which shifts the offsets.
    """
    split = corpus.stored_split(split)
    has_syntax = _SYNTAX in corpus.source(split).layers
    return split_file(corpus, split, [_SYNTAX]) if has_syntax else None


def _unlabelled_treebank(path: Path, names: set[str]) -> str:
    """Return the named documents of a .conllu file, without their labels."""
    return official.relabel_tokens(
        read_source(path), lambda document: {} if document.id in names else None, None
    )


def _read(path: Path, syntax: Path | None) -> list[Document]:
    return read_pairs(read_source(path), read_documents(read_source(syntax)) if syntax else None)


def _labelled(documents: list[Document], path: Path) -> list[Document]:
    if rows := [pair.row for document in documents for pair in document.pairs if not pair.label]:
        raise BenchmarkError(
            f"{path}, row {min(rows) + 1} under the header: the gold label is missing, as in "
            f"{len(rows) - 1} more. Fill in the last column."
        )
    return documents
