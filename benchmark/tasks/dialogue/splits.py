"""The dialogues of a corpus's splits."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from benchmark.data.corpora.download import split_file
from benchmark.data.corpora.manifest import Corpus
from benchmark.data.readers import read_dialogues
from benchmark.data.types import Dialogue


def load_split(corpus: Corpus, split: str) -> list[Dialogue]:
    """Return the cleaned dialogues of a split, and fetch its file if need be."""
    dialogues = list(read_uncleaned(corpus, split).values())
    if corpus.source(split).drop_repeats:
        dialogues = _without_repeats(dialogues)
    return [clean_gold(dialogue, corpus.stray_labels) for dialogue in dialogues]


def read_uncleaned(corpus: Corpus, split: str) -> dict[int, Dialogue]:
    """A split's dialogues with all their flaws, by their position in its file."""
    source = corpus.source(split)
    dialogues = read_dialogues(split_file(corpus, split), options=corpus.reading)
    held_out = corpus.source(source.except_ids_of).ids or () if source.except_ids_of else ()
    return {
        position: dialogue
        for position, dialogue in enumerate(dialogues)
        if (source.ids is None or dialogue.id in source.ids) and dialogue.id not in held_out
    }


def clean_gold(dialogue: Dialogue, stray_labels: Collection[str] = ()) -> Dialogue:
    """Drop self-links and exact repeats of a link; a stray label leaves its link unlabelled."""
    links = dict.fromkeys(
        replace(link, relation=None) if link.relation in stray_labels else link
        for link in dialogue.links
        if link.head != link.dependent
    )
    return dialogue if tuple(links) == dialogue.links else replace(dialogue, links=tuple(links))


def _without_repeats(dialogues: Iterable[Dialogue]) -> list[Dialogue]:
    first: dict[object, Dialogue] = {}
    for dialogue in dialogues:
        first.setdefault(dialogue.units, dialogue)
    return list(first.values())
