"""TMVM: boundaries from clauses and their verb groups, without knowing any word."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import Field

from benchmark import BenchmarkError, Card, Context, Document, Sentence, Settings, Token
from parsers.common.documents import tags
from parsers.common.documents.forest import Array, Forest
from parsers.common.documents.syntax_features import SENTENCE_START, token_features
from parsers.common.documents.vocabulary import Vocabulary, frequent
from parsers.common.saving import WEIGHTS_FILE, SavedParser

_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.3, 0.25, 0.2, 0.15)
_SEEN_IN_NEIGHBOURS = ("upos=", "deprel=", SENTENCE_START, "change=")


class TMVMSettings(Settings):
    trees: int = Field(100, ge=1)
    context_tokens: int = Field(2, ge=0, description="neighbours on each side")
    feature_share: float = Field(0.1, gt=0, le=1, description="features that a split may try")
    spacy_pipeline: str = Field("", description="name or folder; it parses plain input")


class TMVM(SavedParser):
    """A random forest tags each token from the grammar around it."""

    tasks = tags.TAGGING
    card = Card(
        paper="Dönicke 2021",
        encoding="grammar, without words; plain input is unsupported unless a parser is supplied",
        decoding="random forest, with a threshold from dev",
        features="clauses, verb groups, subtrees",
    )
    uses_encoder = False
    uses_gpu = False
    settings: TMVMSettings = TMVMSettings()
    holds_words = True
    state_names = ("task", "threshold", "features")

    task: str
    features: list[str]
    vocabulary: Vocabulary
    forest: Forest
    threshold: float

    @classmethod
    def obstacle(cls, task: str, settings: Settings) -> str | None:
        if tags.is_plain(task) and not getattr(settings, "spacy_pipeline", ""):
            return "It needs syntax. Supply a parser with --set tmvm.spacy_pipeline=NAME."
        return None

    def fit(self, train: Sequence[Document], dev: Sequence[Document], context: Context) -> None:
        from sklearn.ensemble import RandomForestClassifier

        self.task = tags.task_of(self, context)
        rows = [row for document in train for row in self._features(document)]
        self.features = frequent(rows) or [""]
        self.vocabulary = Vocabulary(self.features)
        learner = RandomForestClassifier(
            self.settings.trees,
            max_features=self.settings.feature_share,
            min_samples_leaf=2,
            random_state=context.seed,
        )
        learner.fit(
            self._matrix(rows), [tag for document in train for tag in tags.gold_tags(document)]
        )
        self.forest = Forest.of(learner, tags.tag_count(self.task))
        shares = list(map(self._probabilities, dev))

        def dev_score(threshold: float) -> float:
            return context.score(
                dev, [self._decode(probabilities, threshold) for probabilities in shares]
            )

        self.threshold = max(_THRESHOLDS, key=dev_score) if dev else _THRESHOLDS[0]
        context.notes["threshold"] = self.threshold

    def predict(self, dialogues: Sequence[Document]) -> list[Any]:
        return [
            self._decode(self._probabilities(document), self.threshold) for document in dialogues
        ]

    def save_weights(self, folder: Path) -> None:
        safetensors.numpy.save_file(self.forest.arrays("tags"), folder / WEIGHTS_FILE)

    def load_weights(self, folder: Path) -> None:
        self.vocabulary = Vocabulary(self.features)
        self.forest = Forest.from_arrays("tags", safetensors.numpy.load_file(folder / WEIGHTS_FILE))

    def parameter_count(self) -> int:
        return self.forest.node_count

    def _features(self, document: Document) -> Iterator[list[str]]:
        if tags.is_plain(self.task):
            document = _parsed(document, self.settings.spacy_pipeline)
        rows, reach = token_features(document), self.settings.context_tokens
        shown = [[name for name in row if name.startswith(_SEEN_IN_NEIGHBOURS)] for row in rows]
        for index, row in enumerate(rows):
            around = range(max(0, index - reach), min(len(rows), index + reach + 1))
            yield row + [f"{i - index} {name}" for i in around if i != index for name in shown[i]]

    def _matrix(self, rows: Sequence[list[str]]) -> Any:
        from scipy.sparse import csr_matrix

        numbers = list(map(self.vocabulary.numbers, rows))
        columns = np.array([number for row in numbers for number in row], np.int32)
        ends = np.cumsum([0, *map(len, numbers)], dtype=np.int32)
        values = np.ones(len(columns), np.float32)
        return csr_matrix((values, columns, ends), (len(rows), len(self.vocabulary)))

    def _probabilities(self, document: Document) -> Array:
        return self.forest.probabilities(self._matrix(list(self._features(document))))

    def _decode(self, shares: Array, threshold: float) -> Any:
        is_marked = 1 - shares[:, tags.OUTSIDE] > threshold
        likeliest = tags.BEGIN + shares[:, tags.BEGIN :].argmax(axis=1)
        return tags.as_answer(self.task, np.where(is_marked, likeliest, tags.OUTSIDE).tolist())


def _parsed(document: Document, pipeline: str) -> Document:
    """The document with the same tokens, and with the spaCy pipeline's sentences and syntax."""
    language = _load_pipeline(pipeline)
    from spacy.tokens import Doc

    analysis = language(Doc(language.vocab, words=document.words))
    tokens = [
        Token(
            *(token.text, token.lemma_, token.pos_, token.tag_, str(token.morph)),
            head=None if token.head.i == token.i else token.head.i,
            deprel=token.dep_,
        )
        for token in analysis
    ]
    sentences = [Sentence(span.start, span.end) for span in analysis.sents]
    return replace(document, tokens=tuple(tokens), sentences=tuple(sentences))


@cache
def _load_pipeline(pipeline: str) -> Any:
    try:
        import spacy

        language = spacy.load(pipeline, exclude=["ner"])
    except ImportError as error:
        raise BenchmarkError("Parsing plain input needs spaCy: `pip install spacy`.") from error
    except OSError as error:
        raise BenchmarkError(
            f"spaCy cannot load {pipeline}. Name a pipeline's folder, or install one, as with "
            "`python -m spacy download de_core_news_sm`."
        ) from error
    if "parser" not in language.pipe_names:
        raise BenchmarkError(f"The spaCy pipeline {pipeline} has no parser. Name one that has.")
    return language
