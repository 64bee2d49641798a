"""Which task is meant, where a command names gold data and predictions, but no --task."""

import re
from pathlib import Path

from benchmark.data.disrpt import predictions
from benchmark.data.disrpt.token_files import read_documents
from benchmark.data.manifest import Corpus, layer_of
from benchmark.data.reading import read_source
from benchmark.errors import BenchmarkError
from benchmark.tasks import DEFAULT_TASK, TASKS
from benchmark.tasks.documents import DocumentTask
from benchmark.tasks.relations import RelationTask
from benchmark.tasks.tagging import ConnectiveTask, SegmentationTask

_TOKEN_LINE = re.compile(r"^1\t", re.MULTILINE)


def detect_task(gold: Corpus | Path, predicted: Path) -> str:
    """The one that the predictions state; else by the files' suffixes and the gold labels."""
    is_file = isinstance(gold, Path)
    if not (layer_of(gold) if isinstance(gold, Path) else _has_layers(gold)):
        if layer_of(predicted):
            raise BenchmarkError(
                f"{predicted} is a DISRPT file, so the gold data must be one too"
                + (", named .tok, .conllu or .rels." if is_file else ", as eng.sdrt.stac:test is.")
            )
        return DEFAULT_TASK
    # A pipe can be read only once.
    source = read_source(predicted) if predicted.is_file() else None
    is_json = source is not None and predictions.is_json(source)
    if source and is_json and (stated := predictions.stated_task(source)) in TASKS:
        return str(stated)
    if isinstance(gold, Path):
        return _task_of_file(gold)
    layer = layer_of(predicted)
    if layer is None and source and not is_json and DEFAULT_TASK not in gold.tasks:
        layer = "tok" if _TOKEN_LINE.search(source.text) else "rels"
    fitting = (
        name
        for name, task in TASKS.items()
        if isinstance(task, DocumentTask) and task.layers[0] == layer and task.covers(gold)
    )
    return next(fitting, DEFAULT_TASK)


def _has_layers(corpus: Corpus) -> bool:
    return any(split.layers for split in corpus.splits.values())


def _task_of_file(path: Path) -> str:
    if layer_of(path) == "rels":
        return RelationTask.name
    documents = read_documents(read_source(path))
    has_units = any(one.starts for one in documents) or not any(d.connectives for d in documents)
    family = SegmentationTask.family if has_units else ConnectiveTask.family
    return f"{family}-{'treebanked' if layer_of(path) == 'conllu' else 'plain'}"
