"""Whether a command without --task means a DISRPT task, by its gold data and its predictions."""

import re
from pathlib import Path
from typing import Any

from benchmark.data.corpora.manifest import Corpus
from benchmark.data.reading import read_source
from benchmark.errors import BenchmarkError
from benchmark.tasks import predictions
from benchmark.tasks.base import Task
from benchmark.tasks.disrpt.corpora import layer_of
from benchmark.tasks.disrpt.formats.token_files import read_documents

_TOKEN_LINE = re.compile(r"^1\t", re.MULTILINE)


def fits(task: Task[Any, Any], gold: Corpus | Path, predicted: Path) -> bool:
    """Whether the files are for this task.

    The task that the predictions state decides, or else the suffixes and the gold labels.
    """
    is_file = isinstance(gold, Path)
    if not (layer_of(gold) if isinstance(gold, Path) else _has_layers(gold)):
        if layer_of(predicted):
            raise BenchmarkError(
                f"{predicted} is a DISRPT file, so the gold data must be one too"
                + (", named .tok, .conllu or .rels." if is_file else ", as eng.sdrt.stac:test is.")
            )
        return False
    if stated := predictions.stated_task(predicted):
        return stated == task.name
    if isinstance(gold, Path):
        return layer_of(gold) == task.layers[0] and (not task.group or task.group == _marked(gold))
    layer = layer_of(predicted)
    has_dialogues = any(split.path for split in gold.splits.values())
    if layer is None and predicted.is_file() and not has_dialogues:
        source = read_source(predicted)
        if not predictions.is_json(source):
            layer = "tok" if _TOKEN_LINE.search(source.text) else "rels"
    return layer == task.layers[0] and task.covers(gold)


def _has_layers(corpus: Corpus) -> bool:
    return any(split.layers for split in corpus.splits.values())


def _marked(path: Path) -> str:
    documents = read_documents(read_source(path))
    has_starts = any(document.starts for document in documents)
    has_connectives = any(document.connectives for document in documents)
    return "segmentation" if has_starts or not has_connectives else "connectives"
