"""The dialogues of a registered corpus's splits."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from benchmark.data.corpus_json import read_dialogues
from benchmark.data.download import fetch_file
from benchmark.data.manifest import DATA_FOLDER, Corpus
from benchmark.data.types import Dialogue


def load_split(corpus: Corpus, split: str) -> list[Dialogue]:
    """One split, fetched if need be."""
    source = corpus.source(split)
    path = fetch_file(source.file, corpus) if source.file else DATA_FOLDER / str(source.bundled)
    dialogues = read_dialogues(path)
    if source.ids is not None:
        dialogues = [dialogue for dialogue in dialogues if dialogue.id in source.ids]
    if source.except_ids_of is not None:
        held_out = corpus.source(source.except_ids_of).ids or ()
        dialogues = [dialogue for dialogue in dialogues if dialogue.id not in held_out]
    if source.drop_repeats:
        dialogues = _without_repeats(dialogues)
    return [clean_gold(dialogue, corpus.stray_labels) for dialogue in dialogues]


def clean_gold(dialogue: Dialogue, stray_labels: Collection[str] = ()) -> Dialogue:
    """Drop self-links and exact repeats of a link; a stray label leaves its link unlabelled."""
    links = dict.fromkeys(
        replace(link, relation=None) if link.relation in stray_labels else link
        for link in dialogue.links
        if link.head != link.dependent
    )
    return replace(dialogue, links=tuple(links))


def _without_repeats(dialogues: Iterable[Dialogue]) -> list[Dialogue]:
    first: dict[object, Dialogue] = {}
    for dialogue in dialogues:
        first.setdefault(dialogue.units, dialogue)
    return list(first.values())
