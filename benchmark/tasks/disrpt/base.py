"""What the DISRPT tasks share: their examples are documents."""

import reprlib
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from benchmark.data.corpora.manifest import Corpus
from benchmark.data.documents import Document
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.scoring.counts import Counts
from benchmark.tasks.base import MaskedTextError, ParseOptions, Scores, Task
from benchmark.tasks.disrpt import checks, detection
from benchmark.tasks.disrpt.corpora import layer_of, read_corpora

# Not every word need be masked, because the parts of multiword tokens often stay readable.
_MASKED_SHARE, _MASKED_WORDS = 0.3, 3

Item = TypeVar("Item")


class DocumentTask(Task[Document, list[Item]]):
    """An answer is a list, which a predictions file holds under `answer_key`."""

    suite = "disrpt"
    examples = "documents"
    example_type = Document
    answer_place = "last column"
    checks = checks.CHECKS
    unmasking_advice = (
        "The shared task's script, utils/process_underscores.py, restores the text from the "
        "licensed source. Run it in your copy of the shared task's repository, then pass the "
        "restored folder as the corpus, as in `run --corpus data/eng.rst.rstdt`."
    )
    licence_advice = (
        "A README is in data/CORPUS of github.com/disrpt/sharedtask2021, or sharedtask2023."
    )
    #: What `statistics` calls the items of the gold answers.
    counted: str

    @abstractmethod
    def check_items(self, document: Document, items: list[Any]) -> list[Item]:
        """Return an answer in normal form, or raise a ValueError that says what is wrong."""

    @abstractmethod
    def format_official(
        self, file: Path, examples: Sequence[Document], answers: Sequence[list[Item]] | None
    ) -> str:
        """Return the part of `file` that holds the examples, with these answers or with none."""

    @abstractmethod
    def gold_answer(self, example: Document) -> list[Item]:
        """Return the answer that a perfect system would give."""

    @property
    def template(self) -> Path:
        return self.folder / "templates" / f"{self.group or self.name}.py.template"

    def corpora(self) -> list[Corpus]:
        return read_corpora()

    def load(self, corpus: Corpus, split: str) -> list[Document]:
        documents = super().load(corpus, split)
        return [replace(document, corpus=corpus.name) for document in documents]

    def refuse_masked(self, examples: Sequence[Document], source: str) -> None:
        """Refuse even one masked document: without it, the corpus is not the one others scored."""
        if masked := [document.id for document in examples if is_masked(document)]:
            raise MaskedTextError(
                f"The text of {source} is masked with underscores in {len(masked)} of "
                f"{len(examples)} documents, first {masked[0]}. {self.unmasking_advice}"
            )

    def digest(self, examples: Sequence[Document]) -> str:
        return digest_json(
            [[_input(document), self.gold_answer(document)] for document in examples]
        )

    def statistics(self, examples: Sequence[Document]) -> dict[str, int]:
        return {
            "documents": len(examples),
            "masked_documents": sum(map(is_masked, examples)),
            "sentences": sum(len(document.sentences) for document in examples),
            "tokens": sum(len(document.tokens) for document in examples),
            self.counted: sum(len(self.gold_answer(document)) for document in examples),
        }

    def overlap(self, earlier: Sequence[Document], later: Sequence[Document]) -> tuple[int, int]:
        seen = set(map(_text, earlier))
        return sum(_text(document) in seen for document in later), 0

    def repeat_keys(self, example: Document) -> list[str]:
        return [_text(example)]

    def hide_gold(self, example: Document) -> Document:
        pairs = tuple(replace(pair, label=None) for pair in example.pairs)
        return replace(example, starts=(), connectives=(), pairs=pairs)

    def hide_speakers(self, example: Document) -> Document:
        sentences = tuple(replace(sentence, speaker="") for sentence in example.sentences)
        return replace(example, sentences=sentences)

    def check_answer(self, example: Document, answer: Any) -> list[Item]:
        if isinstance(answer, (str, bytes, Mapping)) or not hasattr(answer, "__iter__"):
            raise ValueError(f"{reprlib.repr(answer)} is no list")
        items = answer.tolist() if hasattr(answer, "tolist") else answer
        return self.check_items(example, list(items))

    def count(self, example: Document, answer: list[Item]) -> dict[str, Counts]:
        return {self.main_metric: Counts.compare(set(self.gold_answer(example)), set(answer))}

    def convert(
        self, file: Path, examples: Sequence[Document], answers: Sequence[Any], out: Path | None
    ) -> str:
        _check_suffix(out, file)
        return self.format_official(file, examples, answers)

    def detect(self, gold: Corpus | Path, predicted: Path) -> str | None:
        return self.name if detection.fits(self, gold, predicted) else None

    def parse_file(self, file: Path, parse: Callable[..., list[Any]], options: ParseOptions) -> str:
        has_format = options.output_format or options.reading
        if has_format or layer_of(file) not in self.layers:
            raise BenchmarkError(
                f"The model does {self.name}: give it a .{self.layers[0]} file, without a format "
                "or an encoding. For a chat, name a dialogue parser's model, and a segmenter's "
                "with --segmenter."
            )
        _check_suffix(options.out, file)
        documents = self.read_input(file)
        self.refuse_masked(documents, str(file))
        return self.format_official(file, documents, parse(documents))

    def describe(self, example: Document) -> str:
        return f"{example.id}: {_text(example)[:50]}"

    def export(
        self, corpus: Corpus, split: str, by_source: Mapping[str, Sequence[Document]]
    ) -> dict[str, str]:
        texts = []
        for source, documents in by_source.items():
            file = self.gold_file(corpus, source)
            answers = None if split == "test" else list(map(self.gold_answer, documents))
            texts.append(self.format_official(file, documents, answers))
        return {f"{split}.{layer_of(file)}": self.join_official(texts, list(by_source.values()))}

    def join_official(self, texts: Sequence[str], parts: Sequence[Sequence[Document]]) -> str:
        """Join the texts that `format_official` gave for these lists of documents into one file."""
        return "".join(texts)

    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        return [{"score": self.name, **scores.counts}]


def is_masked(document: Document) -> bool:
    """Whether much of the text is masked. Licensed text comes as one underscore per character."""
    words = document.words or _text(document).split()
    masked = sum(not word.strip("_") for word in words)
    return masked >= _MASKED_WORDS and masked > _MASKED_SHARE * len(words)


def _check_suffix(out: Path | None, relabelled: Path) -> None:
    """Refuse an output file with another DISRPT suffix, because the suffix tells the task."""
    if out and layer_of(out) not in (None, layer_of(relabelled)):
        raise BenchmarkError(f"The result is a .{layer_of(relabelled)} file. Rename --out.")


def _input(document: Document) -> list[Any]:
    return [
        [
            (
                token.form,
                token.lemma,
                token.upos,
                token.xpos,
                token.features,
                token.head,
                token.deprel,
            )
            for token in document.tokens
        ],
        [(sentence.start, sentence.stop, sentence.speaker) for sentence in document.sentences],
        [
            (
                pair.first.text,
                pair.first.tokens,
                pair.second.text,
                pair.second.tokens,
                pair.direction,
            )
            for pair in document.pairs
        ],
    ]


def _text(document: Document) -> str:
    units = (unit.text for pair in document.pairs for unit in (pair.first, pair.second))
    return " ".join(document.words or units)
