"""The two passes over a chat, which give the chances of each message's candidates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from parsers.threads import network
from parsers.threads.features import COLUMNS, Chat
from parsers.threads.history import WINDOW
from parsers.threads.messages import Array
from parsers.threads.network import IMPOSSIBLE, Weights
from parsers.threads.second_pass import FirstPass

#: The second pass looks at the start of a thread, and at this many parents.
SHORTLIST = 9
_BLOCK_ROWS = 256
#: Training has hardly a longer pause, so beyond it a fixed rule weakens a link.
_LONG_PAUSE_MINUTES, _LONG_PACED_MINUTES = 6 * 60, 14 * 24 * 60


@dataclass(frozen=True)
class Candidates:
    """Some candidate columns of a chat's rows from `start` on, and their features."""

    start: int
    columns: Array
    features: Array

    @property
    def rows(self) -> Array:
        return self.start + np.arange(len(self.columns))


def all_candidates(chat: Chat, start: int, basic: bool = False) -> Iterator[Candidates]:
    """Yield every candidate of the rows from `start` on, in blocks so that memory stays small."""
    for first in range(start, len(chat), _BLOCK_ROWS):
        features = chat.pair_features(first, min(first + _BLOCK_ROWS, len(chat)), basic)
        yield Candidates(first, np.broadcast_to(COLUMNS, features.shape[:2]), features)


def chances_of(members: Sequence[Weights], chat: Chat, block: Candidates) -> Array:
    """The probabilities [row, candidate], averaged over the ensemble members."""
    first, rows = max(block.start - WINDOW, 0), block.rows[:, None]
    shown, parents = slice(first, block.start + len(rows)), (rows - block.columns).clip(0)
    longest = _LONG_PACED_MINUTES if chat.own_pace else _LONG_PAUSE_MINUTES
    prior = -3 * np.log(np.maximum(chat.minutes(rows, parents) / longest, 1), dtype=np.float32)
    prior[block.columns > rows] = IMPOSSIBLE
    total = np.zeros(parents.shape, np.float32)
    for weights in members:
        messages = network.read_messages(weights, chat.message_features[shown], chat.words[shown])
        scores = network.score(
            weights, block.features, messages.astype(np.float32), parents - first
        )
        total += network.softmax(scores + prior)
    return total / len(members)


def shortlists(
    first: Weights, chat: Chat, start: int, stated: Mapping[int, int] | None = None
) -> Iterator[Candidates]:
    """The input of the second pass. `stated` has the parents that are known, by row."""
    chances, kept = np.zeros((len(chat), len(COLUMNS)), np.float32), []
    chances[:, 0] = 1
    # The rows before `start` count too, as their threads are features.
    for block in all_candidates(chat, max(start - WINDOW, 0)):
        block_chances = chances[block.rows] = chances_of([first], chat, block)
        best = np.argsort(-block_chances[:, 1:], axis=1, kind="stable")[:, :SHORTLIST] + 1
        columns = np.pad(best, ((0, 0), (1, 0)))
        features = block.features[np.arange(len(block_chances))[:, None], columns].astype(
            np.float16
        )
        if (skipped := max(start - block.start, 0)) < len(block_chances):
            kept.append(Candidates(block.start + skipped, columns[skipped:], features[skipped:]))
    for row, parent in (stated or {}).items():
        if 0 < row - parent <= WINDOW:
            chances[row] = row - parent == COLUMNS
    found = FirstPass(chat, chances)
    for block in kept:
        features = np.concatenate([block.features, found.features(block.rows, block.columns)], 2)
        yield Candidates(block.start, block.columns, features)
