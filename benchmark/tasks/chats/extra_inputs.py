"""The extra fields that a corpus lets `predict` see, as `inputs` in its corpus.toml names them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from benchmark.data.corpora.manifest import Corpus
from benchmark.data.readers.fields import key_for
from benchmark.data.readers.messages import plain_name
from benchmark.data.readers.replies import as_key
from benchmark.data.relations import unify_relation
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError

_OF_LINKS = re.compile(
    r"(gold|pred(icted)?)?(head|parent|(in)?replyto|relation|link|thread)(s|ids?|type)?"
)
#: A field that gives away more than this share of at least this many links is a copy of them.
_COPIED_SHARE, _TELLING_LINKS = 0.9, 5


def with_inputs(shown: Dialogue, whole: Dialogue, names: Sequence[str]) -> Dialogue:
    """Copy the named extra fields of `whole` and of its units into `shown`."""

    def kept(shown_extra: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        keys = {name: key_for(name, tuple(given)) for name in names}
        return {**shown_extra, **{name: given[key] for name, key in keys.items() if key}}

    pairs = zip(shown.units, whole.units, strict=True)
    units = tuple(replace(unit, extra=kept(unit.extra, given.extra)) for unit, given in pairs)
    return replace(shown, units=units, extra=kept(shown.extra, whole.extra))


def check_inputs(corpus: Corpus, examples: Sequence[Dialogue], split: str) -> None:
    """Refuse a field that no dialogue has, and one that holds the links under any name."""
    linking = [corpus.reading.fields.get(field, "") for field in ("reply_to", "thread")]
    for name in corpus.inputs:
        is_of_links = _OF_LINKS.fullmatch(plain_name(name)) or key_for(name, tuple(linking))
        if is_of_links or _copies_links(name, examples):
            raise BenchmarkError(
                f"{corpus.folder}: the field {name} holds the links that a parser must find. "
                "Take it out of the inputs in corpus.toml."
            )
        fields = {key for dialogue in examples for key in dialogue.extra}
        fields |= {key for dialogue in examples for unit in dialogue.units for key in unit.extra}
        if key_for(name, tuple(fields)) is None:
            raise BenchmarkError(
                f"{corpus.folder}: corpus.toml has the input {name}, but the {split} file has no "
                f"such extra field. It has: {', '.join(sorted(fields)) or 'none'}."
            )


def _copies_links(name: str, dialogues: Sequence[Dialogue]) -> bool:
    def value(dialogue: Dialogue, link: Link) -> str:
        fields = dialogue.units[link.dependent].extra
        return as_key(fields.get(key_for(name, tuple(fields)) or ""))

    links = [
        (value(dialogue, link), link, dialogue.units[link.head])
        for dialogue in dialogues
        for link in dialogue.links
    ]
    # Leave out links to the unit before, whose head a mere running number would match.
    distant = [entry for entry in links if entry[1].dependent != entry[1].head + 1]
    tests = [
        [unify_relation(text) == link.relation for text, link, _ in links],
        [text in (as_key(head.id), as_key(head.text)) and text != "" for text, _, head in distant],
        *([text == str(link.head + base) for text, link, _ in distant] for base in (0, 1)),
        [text.lstrip("-") == str(abs(link.dependent - link.head)) for text, link, _ in distant],
    ]
    return any(
        len(hits) >= _TELLING_LINKS and sum(hits) > _COPIED_SHARE * len(hits) for hits in tests
    )
