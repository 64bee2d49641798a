"""DiscRel: two stacked random forests over sentence embeddings."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from pydantic import Field

from benchmark import Card, Context, Document, Pair, Settings
from parsers.common.documents.forest import Array, Forest, OneVersusRest
from parsers.common.documents.tags import RELATIONS
from parsers.common.neural.batching import by_tokens
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.encoder_files import ENCODER_FOLDER, store_encoder
from parsers.common.neural.precision import computing_in
from parsers.common.neural.tokenization import Tokens
from parsers.common.saving import WEIGHTS_FILE, SavedParser

_PASS_TOKENS = 4096
#: The PDTB's top level, and a class for relations that concern the speaker or the text itself.
#: The first that matches is taken. The stems cover the corpora's misspellings too.
_COARSE_CLASSES = {
    "contingency": "contingency|caus|result|reason|consequence|expla|evidence|justif|moti[vb]ation"
    "|purpose|goal|enablement|condition|unless|otherwise",
    "comparison": "comparison|contrast|concession|thesis|anthitesis|correction",
    "temporal": "temp|sequence|narration|flashback|circumstance|progression",
    "presentation": "attribution|backgroun|preparation|organization|frame|topic|topid|comment"
    "|evaluation|interpretation|question|query|q_elab|solution|acknowledge|hypophora",
}
_DEFAULT_CLASS = "expansion"


class DiscRelSettings(Settings):
    trees: int = Field(300, ge=1)
    one_versus_rest: bool = Field(False, description="a forest for each class, at both stages")
    by_meaning: bool = Field(False, description="five coarse classes by the labels' meaning")
    groups: int = Field(5, ge=1, description="clusters of labels, unless by_meaning is set")
    components: int = Field(16, ge=0, description="principal components kept of an embedding")
    leaf_size: int = Field(3, ge=1)
    feature_share: float = Field(0.25, gt=0, le=1, description="features that a split may try")


class DiscRel(SavedParser):
    """The first forest picks a coarse class, and the second the label."""

    tasks = (RELATIONS,)
    card = Card(
        paper="Varachkina and Pannach 2021",
        encoding="frozen sentence embeddings",
        decoding="two stacked random forests",
        labels="coarse class, then label",
        features="direction, distance of the embeddings",
    )
    uses_encoder = True
    holds_words = False
    settings: DiscRelSettings = DiscRelSettings()
    state_names = ("labels",)

    source: str
    encoder: Encoder
    labels: list[str]
    #: The principal components, as [embedding, component].
    projection: Array
    coarse: Forest | OneVersusRest
    fine: Forest | OneVersusRest

    def fit(self, train: Sequence[Document], dev: Sequence[Document], context: Context) -> None:
        self.context, self.source = context, context.encoder
        self.encoder = Encoder.pretrained(self.source)
        pairs = [pair for document in train for pair in document.pairs]
        self.labels = sorted({str(pair.label) for pair in pairs})
        gold = np.array([self.labels.index(str(pair.label)) for pair in pairs])
        embeddings = self._embed(pairs)
        self.projection = self._components(embeddings.reshape(-1, self.encoder.size))
        rows = self._rows(pairs, embeddings)
        self.coarse, unseen = self._grow(rows, self._group_labels(rows, gold)[gold])
        # `unseen` is out of bag, so that the second stage learns how often the first is wrong.
        self.fine, _ = self._grow(np.hstack([rows, unseen]), gold)

    def predict(self, dialogues: Sequence[Document]) -> list[list[str]]:
        pairs = [pair for document in dialogues for pair in document.pairs]
        rows = self._rows(pairs, self._embed(pairs))
        shares = self.fine.probabilities(np.hstack([rows, self.coarse.probabilities(rows)]))
        labels = (self.labels[number] for number in shares.argmax(axis=1))
        return [list(islice(labels, len(document.pairs))) for document in dialogues]

    def save_weights(self, folder: Path) -> None:
        store_encoder(self.source, folder / ENCODER_FOLDER)
        arrays = self.coarse.arrays("coarse") | self.fine.arrays("fine")
        safetensors.numpy.save_file(arrays | {"projection": self.projection}, folder / WEIGHTS_FILE)

    def load_weights(self, folder: Path) -> None:
        self.source = str(folder / ENCODER_FOLDER)
        self.encoder = Encoder.pretrained(self.source)
        arrays = safetensors.numpy.load_file(folder / WEIGHTS_FILE)
        kind = OneVersusRest if self.settings.one_versus_rest else Forest
        self.coarse, self.fine = (kind.from_arrays(name, arrays) for name in ("coarse", "fine"))
        self.projection = arrays["projection"]

    def parameter_count(self) -> int:
        weights = sum(weight.numel() for weight in self.encoder.parameters())
        return weights + self.coarse.node_count + self.fine.node_count

    @torch.no_grad()
    def _embed(self, pairs: Sequence[Pair]) -> Array:
        """Embed each unit as its mean token state, like Sentence-BERT: [pair, side, size]."""
        sides = [unit.text for pair in pairs for unit in (pair.first, pair.second)]
        texts, tokenizer = list(dict.fromkeys(sides)), self.encoder.tokenizer
        subwords = tokenizer.split(texts, self.encoder.max_tokens - len(tokenizer.wrap([])))
        self.encoder.to(self.context.device).eval()
        means: list[Array] = []
        # With "auto", a CPU stays in fp32, in which stored models' forests were grown.
        is_auto = self.context.precision == "auto"
        with nullcontext() if is_auto else computing_in(self.encoder, self.context):
            for batch in by_tokens((Tokens(tokenizer.wrap(ids)) for ids in subwords), _PASS_TOKENS):
                states = self.encoder.packed_states(batch).cpu()
                lengths = [unit.tokens for unit in batch]
                means += [unit_states.mean(dim=0).numpy() for unit_states in states.split(lengths)]
                self.context.progress("embedding", len(means), len(texts))
        by_text = dict(zip(texts, means, strict=True))
        return np.array([by_text[text] for text in sides]).reshape(-1, 2, self.encoder.size)

    def _rows(self, pairs: Sequence[Pair], embeddings: Array) -> Array:
        first, second = embeddings[:, 0], embeddings[:, 1]
        directions = [{"1>2": 1, "1<2": -1}.get(pair.direction, 0) for pair in pairs]
        distances = np.linalg.norm(first - second, axis=1)
        projected = [first @ self.projection, second @ self.projection]
        return np.column_stack([directions, distances, *projected]).astype(np.float32)

    def _components(self, units: Array) -> Array:
        from sklearn.decomposition import PCA

        analysis = PCA(min(self.settings.components, *units.shape), svd_solver="full").fit(units)
        return np.ascontiguousarray(analysis.components_.T)

    def _group_labels(self, rows: Array, gold: Array) -> Array:
        """Each label's coarse class, numbered from 0."""
        if self.settings.by_meaning:
            return np.unique(list(map(coarse_class, self.labels)), return_inverse=True)[1]
        return np.unique(self._cluster_labels(rows, gold), return_inverse=True)[1]

    def _cluster_labels(self, rows: Array, gold: Array) -> Array:
        from sklearn.cluster import KMeans
        from sklearn.preprocessing import StandardScaler

        scaled = StandardScaler().fit_transform(rows)
        centres = np.array([scaled[gold == label].mean(axis=0) for label in range(gold.max() + 1)])
        count = min(self.settings.groups, len(np.unique(centres, axis=0)))
        clusters = KMeans(count, n_init=10, random_state=self.context.seed)
        groups: Array = clusters.fit_predict(centres, sample_weight=np.bincount(gold))
        return groups

    def _grow(self, rows: Array, classes: Array) -> tuple[Forest | OneVersusRest, Array]:
        """Fit one stage, and return it with its out-of-bag probabilities for the rows."""
        count = int(classes.max()) + 1
        if not self.settings.one_versus_rest:
            fitted = self._learner().fit(rows, classes)
            return Forest.of(fitted, count), fitted.oob_decision_function_
        each = [
            self._learner().fit(rows, (classes == target).astype(int)) for target in range(count)
        ]
        unseen = np.column_stack([fitted.oob_decision_function_[:, -1] for fitted in each])
        return OneVersusRest([Forest.of(fitted, 2) for fitted in each]), unseen

    def _learner(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(
            self.settings.trees,
            min_samples_leaf=self.settings.leaf_size,
            max_features=self.settings.feature_share,
            oob_score=True,
            random_state=self.context.seed,
        )


def coarse_class(label: str) -> str:
    """The label's class. Elaboration, lists, restatement, manner and unknowns are "expansion"."""
    found = (
        name for name, stems in _COARSE_CLASSES.items() if re.search(stems, label, re.IGNORECASE)
    )
    return next(found, _DEFAULT_CLASS)
