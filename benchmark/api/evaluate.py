"""`evaluate`: a model and the baselines on a user's own labelled data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchmark.api.data import Split
from benchmark.api.parse import SavedModel
from benchmark.api.score import ScoreResult, load_gold, with_new_labels
from benchmark.context import Context
from benchmark.data.readers import ReadOptions
from benchmark.errors import BenchmarkError
from benchmark.models.description import read_description, read_seen
from benchmark.output.text import span
from benchmark.plugins.registry import find_parsers
from benchmark.report.table import Table
from benchmark.results.caveats import MARK
from benchmark.tasks import get_task
from benchmark.tasks.labels import LabelMap, read_label_map

MODEL = "model"


@dataclass(frozen=True)
class Evaluation:
    """The scores of MODEL, and then of each baseline."""

    gold: Split
    scores: dict[str, ScoreResult]
    #: How many of the examples the model was trained or selected on.
    seen: int
    #: Why the metrics of labels are left out, if they are.
    unscored_labels: str = ""

    @property
    def metrics(self) -> list[str]:
        """The metrics that mean something for this model on this data."""
        left_out = get_task(self.gold.task).labelled_metrics if self.unscored_labels else ()
        return [metric for metric in self.scores[MODEL] if metric not in left_out]

    def table(self) -> Table:
        """Return a table with a row for the model and for each baseline."""
        task, metrics = get_task(self.gold.task), self.metrics
        main = task.ranking_metric(metrics)
        main = main if main in metrics else metrics[0]
        lines = [
            [
                name,
                *(f"{found[metric]:.1f}" for metric in metrics),
                span(found.interval(main)) or "none",
            ]
            for name, found in self.scores.items()
        ]
        titles = [task.metrics[metric] for metric in metrics]
        inflated = (
            f"{MARK} The model was trained or selected on {self.seen:,} of these "
            f"{len(self.gold):,} {task.examples}, which inflates its score."
        )
        return Table(
            ["System", *titles, f"95% interval of {task.metrics[main]}"],
            lines,
            caption=f"{task.describe_labels(self.gold)} The labels were hidden from the model as "
            "it parsed. A baseline's settings were chosen on these very labels.".strip(),
            footnotes=list(filter(None, [self.unscored_labels, inflated if self.seen else ""])),
        )

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        systems = {name: found.only(self.metrics).to_dict() for name, found in self.scores.items()}
        return {"systems": systems, "seen_in_training": self.seen}


def evaluate(
    given: str, model: SavedModel, task_name: str | None, reading: ReadOptions, label_map: LabelMap
) -> Evaluation:
    """Score a model and the baselines on `given`, which is a file, an export or CORPUS:SPLIT.

    By default, the task is the model's.
    """
    description = read_description(model.folder)
    task = get_task(task_name or description.experiment.task)
    labels = read_label_map(label_map, task)
    gold = with_new_labels(load_gold(given, None, task.name, None, False, reading), labels)
    known = [labels.get(label, label) for label in description.labels]
    reason = _why_labels_differ(gold, known, given)
    if reason and task.metrics.keys() <= set(task.labelled_metrics):
        raise BenchmarkError(reason)
    parses = model.parse_all(task.for_prediction(gold, description.experiment.inputs))
    scores = {MODEL: ScoreResult(gold, task.import_predictions(parses, gold, labels).answers)}
    marks = {mark for fingerprints in read_seen(model.folder).values() for mark in fingerprints}
    forms = (gold, task.held_out_ends(gold)[0])
    seen = max(sum(task.fingerprint(example) in marks for example in form) for form in forms)
    return Evaluation(gold, scores | dict(_baselines(gold)), seen, reason)


def _why_labels_differ(gold: Split, known: list[str], name: str) -> str:
    """Say why labels cannot be scored. Return "" if they can, or if no metric needs them."""
    task = get_task(gold.task)
    if not task.labelled_metrics or not set(labels := task.labels(gold)).isdisjoint(known):
        return ""
    if not labels:
        return f"Labels are not scored, as {name} has none."
    return (
        f"Labels are not scored, as none of those in {name} ({', '.join(labels[:5])}) is one of "
        f"the model's ({', '.join(known[:5]) or 'none'}). Pass --label-map FILE, a JSON object "
        "from your labels to the model's."
    )


def _baselines(gold: Split) -> Iterator[tuple[str, ScoreResult]]:
    task = get_task(gold.task)
    for name in filter(None, (task.baseline, *task.other_baselines)):
        context = Context(labels=task.labels(gold), score=task.selection_score, task=task.name)
        parser = find_parsers(name)[0].load()()
        parser.fit(gold, gold, context)
        answers = task.validate(gold, parser.predict(list(map(task.hide_gold, gold))))
        chosen = "".join(f", {key}={value}" for key, value in context.notes.items())
        yield f"{name} (baseline{chosen})", ScoreResult(gold, answers)
