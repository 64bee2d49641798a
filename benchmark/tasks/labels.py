"""Renames the labels of a user's corpus, and chooses the labels of a fine-tuned model."""

import reprlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmark.data.json_text import read_json_values
from benchmark.errors import BenchmarkError
from benchmark.files import portable
from benchmark.tasks.base import Task

#: A JSON file, or its content.
LabelMap = Path | str | Mapping[str, str] | None
#: A corpus uses a model's scheme if this share of its training answers has the model's labels.
_SAME_SCHEME = 0.9


def model_labels(counts: Mapping[str, int], earlier: Sequence[str]) -> tuple[str, ...]:
    """Return the training labels, plus the starting model's if the corpus uses its scheme."""
    known = sum(count for label, count in counts.items() if label in earlier)
    is_same_scheme = known >= _SAME_SCHEME * sum(counts.values())
    return tuple(sorted({*counts, *earlier} if is_same_scheme else counts))


def read_label_map(given: LabelMap, task: Task[Any, Any]) -> dict[str, str]:
    """Return a map from the input's labels to ours, spelled as the task's readers spell them."""
    if given is None:
        return {}
    is_file = isinstance(given, (str, Path))
    content = read_json_values(Path(str(given)).expanduser())[0] if is_file else given
    source, example = given if is_file else "The label map", '{"ANSWER": "Question-answer_pair"}'
    if not isinstance(content, Mapping):
        raise BenchmarkError(f"{source} is {reprlib.repr(content)}. Make it an object: {example}")
    labels: dict[str, str] = {}
    for old, new in content.items():
        if not (isinstance(new, str) and new.strip()):
            raise BenchmarkError(f"{source} maps {old!r} to {new!r}. Give a label: {example}")
        if labels.setdefault(task.spell_label(old), ours := task.spell_label(new)) != ours:
            raise BenchmarkError(
                f"{source} maps two spellings of {old!r} to different labels. Keep one."
            )
    return labels


def label_map_option(given: LabelMap) -> list[str]:
    """Return `--label-map` for the command that repeats a result. The record stores the map."""
    name = portable(str(given)) if isinstance(given, (str, Path)) else "LABEL_MAP.json"
    return ["--label-map", name] if given else []
