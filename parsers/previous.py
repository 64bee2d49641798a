"""The floor: every unit responds to the one before."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from benchmark import Card, Context, Dialogue, Link, Parser
from parsers.saving import read_state, write_state


class Previous(Parser):
    """Links each unit to the previous one, with the commonest training relation."""

    card = Card(encoding="none", decoding="previous unit", labels="commonest", floor=True)
    uses_encoder = False
    deterministic = True
    uses_gpu = False

    relation: str | None
    #: How often the previous unit was a parent in training.
    confidence: float | None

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

    def save(self, folder: Path) -> None:
        write_state(self, Path(folder), {"relation": self.relation, "confidence": self.confidence})

    @classmethod
    def load(cls, folder: Path) -> Self:
        parser, state = read_state(cls, Path(folder))
        parser.relation, parser.confidence = state["relation"], state.get("confidence")
        return parser

    def parameter_count(self) -> int:
        return 0
