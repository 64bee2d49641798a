"""A record as others may see it: without a user's text, secrets or paths."""

import builtins
import json
import logging
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from benchmark.files import digest_json
from benchmark.plugins.inspection import json_or_text
from benchmark.public_values import is_plain_name, published
from benchmark.results.record import Record
from benchmark.results.unknown_labels import anonymous_counts
from benchmark.secret_settings import masked

#: The kinds of failure, each with the beginning of the harness's own messages for it.
_FAILURES = {
    "it could not be imported": "It cannot be imported",
    "it passed the timeout": "It was stopped at the timeout",
    "it ran out of memory": "The parser ran out of memory|Its process was killed|OutOfMemoryError",
    "its process crashed": "Its process ended early",
    "its process was ended": "Its process was ended",
    "the disk was full": "The disk is full",
    "the cluster did not finish it": "The cluster did not finish",
    "its answers were invalid": "The result of `predict`",
    "its endpoint did not answer as it should": "The endpoint",
}
_OPTIONS = ("encoder", "init")
_OUTSIDE = re.compile(r"(\./)?\.\./|~/|/|\w:")

log = logging.getLogger(__name__)


def shareable(record: Record) -> Record:
    """The record as pages show it and `publish` copies it. A shareable one stays as it is."""
    changes: dict[str, Any] = {
        field: {key: _setting(record, key, value) for key, value in getattr(record, field).items()}
        for field in ("settings", "variant", "baseline")
    }
    if changes["variant"] != record.variant:
        changes["own_differences"] = record.differences
    changes["command"] = _command(record)
    changes["error"] = record.error and failure_kind(record.error)
    inputs = {_input_name(name): digest for name, digest in record.code.inputs.items()}
    changes["code"] = record.code.model_copy(update={"inputs": inputs})
    for stage in ("training", "prediction") if record.is_plugin else ():
        if cost := getattr(record, stage):
            changes[stage] = cost.model_copy(update={"notes": _public_notes(cost.notes)})
    return anonymous_counts(record.model_copy(update=changes))


def shareable_settings(records: Sequence[Record], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Some values of one parser's settings, as the pages of its records would show them."""
    public = [key for record in records for key in record.public_settings]
    record = records[0].model_copy(update={"public_settings": public})
    return {key: _setting(record, key, value) for key, value in settings.items()}


def note_withheld(records: Iterable[Record], field: str = "settings") -> None:
    """Tell the user which texts in that field of these records others will not see."""
    withheld = {
        f"{record.parser}.{key}"
        for record in records
        for key, value in getattr(record, field).items()
        if _setting(record, key, value) != masked(value, key)
    }
    if withheld:
        log.warning(
            "These settings may be private, so pages show a digest in their place: %s. If the "
            'parser is yours, public_settings = ("%s",) in its Settings shows one in later runs.',
            *(", ".join(sorted(withheld)), min(withheld).rpartition(".")[2]),
        )


def failure_kind(error: str) -> str:
    """The kind of an error, from a fixed list, since the error's own words may quote the data."""
    for kind, beginning in _FAILURES.items():
        if error == kind or re.match(beginning, error):
            return kind
    name = error.partition(":")[0].removeprefix("it raised ")
    is_pythons = name.endswith(("Error", "Exit")) and hasattr(builtins, name)
    return f"it raised {name if is_pythons else 'an error'}"


def _input_name(name: str) -> str:
    """A file's public name. Outside the plugin's folder and the working folder, it is a digest."""
    return f"(outside) {digest_json(name)[:12]}" if _OUTSIDE.match(name) else name


def _setting(record: Record, key: str, value: Any) -> Any:
    """A setting's public value. The harness's own options, such as the encoder, are not hidden."""
    if key not in record.settings and key in _OPTIONS:
        return value
    is_declared = key in (*record.public_settings, *record.card.named_by)
    return masked(value, key) if is_declared else published(masked(value, key))


def _command(record: Record) -> str:
    if " --set " not in record.command:
        return record.command
    words = shlex.split(record.command)
    for place in (at + 1 for at, word in enumerate(words[:-1]) if word == "--set"):
        target, _, text = words[place].partition("=")
        key = target.rpartition(".")[2]
        value = record.settings.get(key, json_or_text(text))
        if (shown := _setting(record, key, value)) != value:
            words[place] = f"{target}={shown if isinstance(shown, str) else json.dumps(shown)}"
    return shlex.join(words)


def _public_notes(notes: Mapping[str, Any]) -> dict[str, Any]:
    """The numeric notes and the caveat. Dicts are dropped, as their keys may quote a corpus."""

    def is_numeric(value: Any) -> bool:
        items = value if isinstance(value, list) else [value]
        return all(isinstance(item, int | float) for item in items)

    return {
        key: value
        for key, value in notes.items()
        if key == "caveat" or (is_plain_name(key) and is_numeric(value))
    }
