"""Names a link's relation: a linear model on the words of its two messages."""

from collections.abc import Sequence

import numpy as np

from benchmark import Link
from parsers.threads.features import Chat
from parsers.threads.messages import Array
from parsers.threads.network import Weights
from parsers.threads.words import PADDING

_PRIME = 65_521
_REGULARISATION = 0.03
#: These are columns of `Messages.form`.
_LENGTH, _ASKS = 1, 3


def fit(chats: Sequence[tuple[Chat, Sequence[Link]]]) -> tuple[list[str], dict[str, Array]]:
    """Fit the model, and return the relations and a weight for each relation and feature."""
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression

    named = [(chat, [link for link in links if link.relation]) for chat, links in chats]
    features = np.concatenate(
        [
            _features(chat, [(link.dependent, link.head) for link in links])
            for chat, links in named
            if links
        ]
    )
    rows, places = np.nonzero(features)
    matrix = csr_matrix(
        (np.ones(len(rows)), (rows, features[rows, places])), (len(features), _PRIME + 1)
    )
    model = LogisticRegression(C=_REGULARISATION, max_iter=300, fit_intercept=False)
    model.fit(matrix, [link.relation for _, links in named for link in links])
    # For two relations, the library keeps only the second one's weights.
    weights = np.pad(model.coef_.T, ((0, 0), (len(model.classes_) - len(model.coef_), 0)))
    return model.classes_.tolist(), {"weights": weights.astype(np.float16).astype(np.float32)}


def predict(weights: Weights, chat: Chat, links: Sequence[tuple[int, int]]) -> list[int]:
    """The number of each link's relation. A link is a message's row and its parent's."""
    blocks = np.array_split(_features(chat, links), len(links) // 1000 + 1)
    scores = (weights["weights"][block].sum(axis=1) for block in blocks)
    return [number for block_scores in scores for number in block_scores.argmax(axis=1).tolist()]


def _features(chat: Chat, links: Sequence[tuple[int, int]]) -> Array:
    """The hashed features, as [link, feature]. 0 stands for no feature."""
    rows, parents = np.array(links).T
    messages, words, heads = chat.messages, chat.words[rows].astype(np.int64), chat.words[parents]
    asks = messages.form[:, _ASKS].astype(np.int64)
    is_same = messages.speaker[rows] == messages.speaker[parents]
    # A word's meaning depends on whether the speakers differ, and on which message is a question.
    kind = (1 + is_same + 2 * asks[rows] + 4 * asks[parents])[:, None]
    length = (messages.form[rows, _LENGTH] * 4).astype(np.int64)[:, None]
    # It also depends on the parent's own link: an answer often goes back to who was asked.
    above = np.arange(len(chat))
    above[rows] = parents
    is_root = above[parents] == parents
    is_back = messages.speaker[above[parents]] == messages.speaker[rows]
    place = (1 + is_root + 2 * is_back + 4 * is_same)[:, None]
    last = words[np.arange(len(rows)), (words != PADDING).sum(axis=1) - 1, None]
    head_length = (messages.form[parents, _LENGTH] * 4).astype(np.int64)[:, None]
    groups = [
        (kind * 16 + place) * 16 + (rows - parents).clip(0, 2)[:, None],
        kind * 16 + length,
        (kind * 16 + place) * 16 + head_length,
        _once(words),
        _once(heads),
        last,
        words[:, :1],
        words[:, :1] * 16 + kind,
        words[:, :1] * 16 + place,
        words[:, :1] * 10_007 + words[:, 1:2] + 1,
        heads[:, :1],
        heads[:, :1] * 16 + kind,
    ]
    hashed = [
        np.where(group, 1 + (group * 2_654_435_761 + salt * 40_503) % _PRIME, 0)
        for salt, group in enumerate(np.asarray(values, np.int64) for values in groups)
    ]
    return np.concatenate(hashed, axis=1, dtype=np.int32)


def _once(words: Array) -> Array:
    """Each row without its repeats."""
    ordered = np.sort(words, axis=1)
    return np.where(np.diff(ordered, axis=1, prepend=PADDING), ordered, PADDING)
