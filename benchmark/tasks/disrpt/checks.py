"""What a system for the DISRPT tasks promises, besides valid answers."""

from dataclasses import replace

from benchmark.data.documents import Argument, Document, Pair, Sentence
from benchmark.errors import BenchmarkError
from benchmark.tasks.checks import Check, Trial

_COPIES = 100


def _reads_one_token(trial: Trial) -> None:
    whole: Document = trial.test[0]
    token, unit = replace(whole.tokens[0], head=None), Argument(whole.words[0], (0,))
    sentences = [Sentence(0, 1)] if whole.sentences else []
    pairs = [Pair(unit, Argument(""))] if whole.pairs else []
    trial.answers([Document("one token", (token,), tuple(sentences), pairs=tuple(pairs))])


def _reads_a_long_document(trial: Trial) -> None:
    document = _repeated(trial.train[0])
    [answer] = trial.answers([document])
    if document.pairs:
        return
    places = [item if isinstance(item, int) else item[0] for item in answer]
    # The document's text repeats, so its end is as easy as its start.
    tenth = len(document.tokens) // 10
    if sum(place < tenth for place in places) >= _COPIES / 20 and places[-1] < 9 * tenth:
        raise BenchmarkError(
            f"Of {len(document.tokens):,} tokens, none after token {places[-1]} is marked."
        )


def _repeated(document: Document) -> Document:
    shifts = [copy * len(document.tokens) for copy in range(_COPIES)]
    tokens = (
        replace(token, head=None if token.head is None else token.head + shift)
        for shift in shifts
        for token in document.tokens
    )
    sentences = (
        Sentence(sentence.start + shift, sentence.stop + shift)
        for shift in shifts
        for sentence in document.sentences
    )
    return Document("long", tuple(tokens), tuple(sentences), pairs=document.pairs)


CHECKS = {
    "a one-token document": Check(
        _reads_one_token, "A token may lack a head, and a pair its direction and one of its units."
    ),
    "a long document": Check(
        _reads_a_long_document,
        "No document is cut. Work through a long one in overlapping windows.",
    ),
}
