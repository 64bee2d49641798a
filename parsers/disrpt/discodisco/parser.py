"""The system, which builds a tagger or a pair classifier as the task demands."""

from collections.abc import Sequence
from typing import Any

from benchmark import Card, Document
from parsers.common.documents import tags
from parsers.common.documents.parser import DocumentParser, Inventory, Network
from parsers.common.documents.vocabulary import Vocabulary, frequent
from parsers.disrpt.discodisco.pair_features import edge_words, pair_features
from parsers.disrpt.discodisco.relations import PairClassifier
from parsers.disrpt.discodisco.settings import DisCoDisCoSettings
from parsers.disrpt.discodisco.tagging import FeatureTagger, word_features


class DisCoDisCo(DocumentParser):
    """A fine-tuned transformer, helped by hand-made features."""

    tasks = (*tags.TAGGING, tags.RELATIONS)
    card = Card(
        paper="Gessler et al. 2021",
        encoding="fine-tuned transformer; a BiLSTM for tags, direction marks for pairs",
        decoding="softmax; a CRF for connectives",
        features="grammar, clauses, shape; for pairs distance, speaker, children",
    )
    holds_words = True
    settings: DisCoDisCoSettings = DisCoDisCoSettings()

    def collect(self, train: Sequence[Document]) -> Inventory:
        is_tagger = self.task != tags.RELATIONS
        describe = word_features if is_tagger else pair_features
        pairs = [pair for document in train for pair in document.pairs]
        inventory = {
            "features": frequent(row for document in train for row in describe(document)),
            "labels": sorted({str(pair.label) for pair in pairs}),
        }
        if is_tagger and self.settings.character_filters:
            inventory["characters"] = frequent(
                word for document in train for word in document.words
            )
        if not is_tagger and self.settings.linear_weight:
            inventory["edge_words"] = frequent(map(edge_words, pairs))
        return inventory

    def label_names(self) -> list[str]:
        return self.inventory.get("labels", [])

    def build_network(self) -> Network[Any]:
        encoder, known, settings = self.encoder, self.inventory, self.settings
        features, labels = Vocabulary(known["features"]), Vocabulary(known["labels"])
        if self.task == tags.RELATIONS:
            return PairClassifier(encoder, settings, features, labels, known.get("edge_words", ()))
        return FeatureTagger(encoder, self.task, settings, features, known.get("characters", ()))
