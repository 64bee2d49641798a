"""Licensed text comes as one underscore per character."""

from collections.abc import Sequence

from benchmark.data.documents import Document
from benchmark.tasks.base import MaskedTextError

# Not every word need be masked, because the parts of multiword tokens often stay readable.
_MASKED_SHARE, _MASKED_WORDS = 0.3, 3
ADVICE = (
    "The shared task's script, utils/process_underscores.py, restores the text from the licensed "
    "source. Run it in your copy of the shared task's repository, then pass the restored folder "
    "as the corpus, as in `run --corpus data/eng.rst.rstdt`."
)


def is_masked(document: Document) -> bool:
    """Whether much of the document's text is underscores."""
    texts = (unit.text for pair in document.pairs for unit in (pair.first, pair.second))
    words = document.words or [word for text in texts for word in text.split()]
    masked = sum(not word.strip("_") for word in words)
    return masked >= _MASKED_WORDS and masked > _MASKED_SHARE * len(words)


def refuse_masked(documents: Sequence[Document], source: str) -> None:
    """Refuse even one masked document: without it, the corpus is not the one others scored."""
    if masked := [document.id for document in documents if is_masked(document)]:
        raise MaskedTextError(
            f"The text of {source} is masked with underscores in {len(masked)} of "
            f"{len(documents)} documents, first {masked[0]}. {ADVICE}"
        )
