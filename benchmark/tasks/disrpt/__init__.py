"""The tasks of the DISRPT shared task: segmentation, connectives and relations."""

from benchmark.tasks.disrpt.relations import RelationTask
from benchmark.tasks.disrpt.tagging import ConnectiveTask, SegmentationTask

_TAGGING = (SegmentationTask, ConnectiveTask)
TASKS = [*(task(treebanked) for task in _TAGGING for treebanked in (True, False)), RelationTask()]
