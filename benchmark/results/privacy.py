"""A record as others may see it: without a user's text, secrets or paths."""

import builtins
import json
import re
import shlex
from pathlib import Path
from typing import Any

from benchmark.files import digest_json
from benchmark.plugins.inspection import json_or_text
from benchmark.results.record import Record
from benchmark.secret_settings import masked, secret_values, without_secrets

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
_CONSTANTS = ("true", "false", "null")
_OUTSIDE = re.compile(r"(\./)?\.\./|~/|/|\w:")


def shareable(record: Record) -> Record:
    """What pages show and `publish` copies. A record that is so already stays as it is."""
    secrets = secret_values(record.settings)
    changes: dict[str, Any] = {
        key: _without_home(masked(getattr(record, key)))
        for key in ("settings", "variant", "baseline")
    }
    changes["command"] = _command(record.command)
    changes["error"] = record.error and failure_kind(record.error)
    inputs = {_input_name(name): digest for name, digest in record.code.inputs.items()}
    changes["code"] = record.code.model_copy(update={"inputs": inputs})
    for stage in ("training", "prediction"):
        if cost := getattr(record, stage):
            notes = _without_home(without_secrets(cost.notes, secrets))
            changes[stage] = cost.model_copy(update={"notes": notes})
    return record.model_copy(update=changes)


def failure_kind(error: str) -> str:
    """One of a closed list, since an error's own words may quote the data."""
    for kind, beginning in _FAILURES.items():
        if error == kind or re.match(beginning, error):
            return kind
    name = error.partition(":")[0].removeprefix("it raised ")
    is_pythons = name.endswith(("Error", "Exit")) and hasattr(builtins, name)
    return f"it raised {name if is_pythons else 'an error'}"


def _input_name(name: str) -> str:
    """Outside the plugin's folder and the working folder, a name need only tell files apart."""
    return f"(outside) {digest_json(name)[:12]}" if _OUTSIDE.match(name) else name


def _command(command: str) -> str:
    if " --set " not in command:
        return command
    words = shlex.split(command)
    for place in (at + 1 for at, word in enumerate(words[:-1]) if word == "--set"):
        target, _, text = words[place].partition("=")
        key, value = target.rpartition(".")[2], json_or_text(text)
        value = value if isinstance(value, dict | list) else text
        if (shown := _without_home(masked(value, key))) != value and text not in _CONSTANTS:
            words[place] = f"{target}={shown if isinstance(shown, str) else json.dumps(shown)}"
    return shlex.join(words)


def _without_home(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_home(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_without_home, value))
    home = Path.home()
    if isinstance(value, str) and home.name:
        return re.sub(rf"(?<![\w./]){re.escape(str(home))}(?![\w.-])", "~", value)
    return value
