"""What a system for the DISRPT tasks promises."""

from dataclasses import replace

from benchmark.data.documents import Argument, Document, Pair, Sentence
from benchmark.errors import BenchmarkError
from benchmark.plugins.trial import Check, Trial, with_common_checks

_COPIES = 100


class DocumentTrial(Trial):
    def reads_one_token(self) -> None:
        whole: Document = self.test[0]
        token, unit = replace(whole.tokens[0], head=None), Argument(whole.words[0], (0,))
        sentences = [Sentence(0, 1)] * bool(whole.sentences)
        pairs = [Pair(unit, Argument(""))] * bool(whole.pairs)
        document = Document("one token", (token,), tuple(sentences), pairs=tuple(pairs))
        self._answers(self.parser, [document])

    def reads_a_long_document(self) -> None:
        document = _repeated(self.train[0])
        [answer] = self._answers(self.parser, [document])
        if document.pairs:
            return
        places = [item if isinstance(item, int) else item[0] for item in answer]
        # Its text repeats, so the end is as easy as the start.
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
        Sentence(one.start + shift, one.stop + shift)
        for shift in shifts
        for one in document.sentences
    )
    return Document("long", tuple(tokens), tuple(sentences), pairs=document.pairs)


_OWN = {
    "valid answers": Check(
        attempt=Trial.gives_valid_answers,
        advice="`predict(documents)` returns a list for each document. Tokens count from 0.",
        needs=("training",),
    ),
    "a one-token document": Check(
        attempt=DocumentTrial.reads_one_token,
        advice="A token may lack a head, and a pair its direction and one of its units.",
        needs=("valid answers",),
    ),
    "a long document": Check(
        attempt=DocumentTrial.reads_a_long_document,
        advice="No document is cut. Work through a long one in overlapping windows.",
        needs=("valid answers",),
    ),
}
CHECKS = with_common_checks(_OWN, "valid answers", "documents")
