"""From text to JSON values, with errors that say where the fault is and how to mend it."""

import gc
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmark.data.reading import Source, read_source
from benchmark.errors import BenchmarkError

MAX_JSON_DEPTH = 64
_NOT_SPACE = re.compile(r"\S")
_OPENING_FENCE = re.compile(r"(\s*)```\w*")


def read_json_values(path: Path) -> list[Any]:
    """The JSON values of a file: one for plain JSON, several for JSON Lines."""
    return json_values(read_source(path))


def json_values(source: Source, on_object: Callable[[Any], Any] | None = None) -> list[Any]:
    """The JSON values of a text. `on_object` is the decoder's object hook."""
    path, text = source.name, without_code_fence(source.text)
    decoder = json.JSONDecoder(object_hook=on_object)
    too_deep = f"{path} nests JSON deeper than the limit of {MAX_JSON_DEPTH}. Flatten it."
    values, position = [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise BenchmarkError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON "
            f"({error.msg}). {_likely_cure(text, error.pos)}"
        ) from error
    except RecursionError as error:
        raise BenchmarkError(too_deep) from error
    except ValueError as error:
        raise BenchmarkError(f"{path} holds a number too long to read. Remove it.") from error
    if not values:
        raise BenchmarkError(f"{path} is empty. It should hold JSON.")
    if _nests_too_deep(values):
        raise BenchmarkError(too_deep)
    return values


def without_code_fence(text: str) -> str:
    """Remove the Markdown fence that chat models put around an answer, keeping line numbers."""
    opening = _OPENING_FENCE.match(text)
    if opening is None:
        return text
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```")


def _likely_cure(text: str, position: int) -> str:
    before, after = text[:position].rstrip()[-1:], text[position:].lstrip()[:2]
    if not after:
        return "The file is cut short: write it again."
    if after.startswith(("//", "/*", "#")):
        return "Remove the comment; JSON has none."
    if before + after[0] in (",]", ",}") or re.match(r",\s*[\]}]", text[position:]):
        return "Remove the comma before the closing bracket."
    return "Correct it there, or write the file again if it was cut short."


def _nests_too_deep(values: list[Any]) -> bool:
    level = values
    for _ in range(MAX_JSON_DEPTH):
        level = gc.get_referents(*level)  # the members of all the lists and objects at once
    return any(isinstance(value, (dict, list)) for value in level)
