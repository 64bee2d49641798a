"""Which task is meant, where a command names gold data and no --task."""

from pathlib import Path

from benchmark.data.disrpt import predictions
from benchmark.data.disrpt.token_files import read_documents
from benchmark.data.manifest import LAYERS, Corpus
from benchmark.data.reading import STANDARD_INPUT, read_source
from benchmark.tasks import DEFAULT_TASK, TASKS
from benchmark.tasks.relations import RelationTask
from benchmark.tasks.tagging import ConnectiveTask, SegmentationTask


def is_shared_task_file(path: Path) -> bool:
    """By its suffix."""
    return _layer(path) is not None


def task_of_file(path: Path) -> str:
    """By its suffix, and the kind of labels in it."""
    layer = _layer(path)
    if layer in (None, "rels"):
        return RelationTask.name if layer else DEFAULT_TASK
    documents = read_documents(read_source(path))
    has_units = any(one.starts for one in documents) or not any(d.connectives for d in documents)
    family = SegmentationTask.family if has_units else ConnectiveTask.family
    return f"{family}-{'treebanked' if layer == 'conllu' else 'plain'}"


def task_of_predictions(corpus: Corpus, path: Path) -> str:
    """The one that the file says it is for, or else the corpus's own that fits its suffix."""
    if not any(split.layers for split in corpus.splits.values()) or path == STANDARD_INPUT:
        return DEFAULT_TASK
    source = read_source(path)
    if predictions.is_json(source):
        stated = predictions.stated_task(source)
        return stated if stated in TASKS else DEFAULT_TASK
    fitting = (
        name
        for name, task in TASKS.items()
        if getattr(task, "layers", ("",))[0] == _layer(path) and task.covers(corpus)
    )
    return next(fitting, DEFAULT_TASK)


def _layer(path: Path) -> str | None:
    suffix = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    return suffix if suffix in LAYERS else None
