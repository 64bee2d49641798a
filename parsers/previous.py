"""The baseline: every unit responds to the one before."""

from collections import Counter
from collections.abc import Sequence

from benchmark import Card, Context, Dialogue, Link
from parsers.common.logs import chain
from parsers.common.saving import SavedParser


class Previous(SavedParser):
    """Links each unit to the previous one, with the commonest training relation."""

    tasks = ("dialogue", "threads")
    card = Card(encoding="none", decoding="previous unit", labels="commonest", floor=True)
    uses_encoder = False
    deterministic = True
    uses_gpu = False
    holds_words = False
    state_names = ("relation", "confidence")
    relation: str | None
    #: How often the previous unit was a parent in training.
    confidence: float | None = None

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        counts = Counter(
            link.relation for dialogue in train for link in dialogue.links if link.relation
        )
        self.relation = max(sorted(counts), key=counts.__getitem__, default=None)
        chains = [
            (set(chain(dialogue)), {(link.head, link.dependent) for link in dialogue.links})
            for dialogue in train
        ]
        hits = sum(len(pairs & gold) for pairs, gold in chains)
        self.confidence = hits / max(sum(len(pairs) for pairs, _ in chains), 1)

    def predict(self, dialogues: Sequence[Dialogue]) -> list[list[Link]]:
        return [
            [Link(*ends, self.relation, self.confidence) for ends in chain(dialogue)]
            for dialogue in dialogues
        ]
