"""Documents, the examples of the DISRPT tasks. Tokens count from 0 through the document."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Token:
    """A word or punctuation mark. In a plain task it has only its form."""

    form: str
    lemma: str = ""
    upos: str = ""
    xpos: str = ""
    #: The morphological features, written as in CoNLL-U: "Mood=Ind|Tense=Past".
    features: str = ""
    #: The index of its syntactic head; None for a root, and where the head is not known.
    head: int | None = None
    deprel: str = ""


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence, which covers the tokens `start..stop-1`."""

    start: int
    stop: int
    speaker: str = ""


@dataclass(frozen=True, slots=True)
class Argument:
    """One side of a relation. Its text marks each gap between its tokens with "<*>"."""

    text: str
    tokens: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Pair:
    """Two related units. The direction is "1>2", "1<2", or "" where the corpus has none."""

    first: Argument
    second: Argument
    direction: str = ""
    label: str | None = None
    #: The pair's row in its file, where documents may be interleaved and pairs may repeat.
    row: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Document:
    """A text with the gold answer of one task, which is removed before `predict`."""

    id: str
    #: The tokens are empty for `relations` where a corpus has no .conllu file.
    tokens: tuple[Token, ...] = ()
    #: The sentences are empty in the plain tasks.
    sentences: tuple[Sentence, ...] = ()
    #: The first token of each discourse unit.
    starts: tuple[int, ...] = ()
    #: The (start, stop) of each connective, as in a slice.
    connectives: tuple[tuple[int, int], ...] = ()
    pairs: tuple[Pair, ...] = ()
    #: The corpus's name, which tells the corpora of a joint training apart.
    corpus: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        for name in ("tokens", "sentences", "starts", "connectives", "pairs"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def words(self) -> list[str]:
        """The form of each token."""
        return [token.form for token in self.tokens]
