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
#: In `Messages.form`.
_LENGTH, _ASKS = 1, 3


def fit(chats: Sequence[tuple[Chat, Sequence[Link]]]) -> tuple[list[str], dict[str, Array]]:
    """The relations, and a weight for each of them and each feature."""
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression

    named = [(chat, [link for link in links if link.relation]) for chat, links in chats]
    features = np.concatenate(
        [_features(chat, [(x.dependent, x.head) for x in links]) for chat, links in named if links]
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
    return [number for one in scores for number in one.argmax(axis=1).tolist()]


def _features(chat: Chat, links: Sequence[tuple[int, int]]) -> Array:
    """[link, feature]: hashed numbers, of which 0 is no feature."""
    rows, parents = np.array(links).T
    own, words, heads = chat.messages, chat.words[rows].astype(np.int64), chat.words[parents]
    asks = own.form[:, _ASKS].astype(np.int64)
    is_same = own.speaker[rows] == own.speaker[parents]
    # Who speaks and who asks change what any word means.
    kind = (1 + is_same + 2 * asks[rows] + 4 * asks[parents])[:, None]
    length = (own.form[rows, _LENGTH] * 4).astype(np.int64)[:, None]
    # And so does the link above: an answer often goes back to who was asked.
    above = np.arange(len(chat))
    above[rows] = parents
    is_root, is_back = above[parents] == parents, own.speaker[above[parents]] == own.speaker[rows]
    place = (1 + is_root + 2 * is_back + 4 * is_same)[:, None]
    last = words[np.arange(len(rows)), (words != PADDING).sum(axis=1) - 1, None]
    head_length = (own.form[parents, _LENGTH] * 4).astype(np.int64)[:, None]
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
        for salt, group in enumerate(np.asarray(one, np.int64) for one in groups)
    ]
    return np.concatenate(hashed, axis=1, dtype=np.int32)


def _once(words: Array) -> Array:
    """Each row without its repeats."""
    ordered = np.sort(words, axis=1)
    return np.where(np.diff(ordered, axis=1, prepend=PADDING), ordered, PADDING)
