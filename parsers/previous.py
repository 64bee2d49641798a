"""The baseline: every unit responds to the one before."""

from collections import Counter
from collections.abc import Sequence

from benchmark import Card, Context, Dialogue, Link
from parsers.common.saving import SavedParser


class Previous(SavedParser):
    """Links each unit to the previous one, with the commonest training relation."""

    card = Card(encoding="none", decoding="previous unit", labels="commonest", floor=True)
    uses_encoder = False
    deterministic = True
    uses_gpu = False
    state_names = ("relation", "confidence")

    relation: str | None
    #: How often the previous unit was a parent in training.
    confidence: float | None = None

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        counts = Counter(link.relation for d in train for link in d.links if link.relation)
        self.relation = max(sorted(counts), key=counts.__getitem__, default=None)
        hits = sum(len({x.dependent for x in d.links if x.head == x.dependent - 1}) for d in train)
        self.confidence = hits / max(sum(len(dialogue.units[1:]) for dialogue in train), 1)

    def predict(self, dialogues: Sequence[Dialogue]) -> list[list[Link]]:
        return [
            [Link(i - 1, i, self.relation, self.confidence) for i in range(1, len(d.units))]
            for d in dialogues
        ]
