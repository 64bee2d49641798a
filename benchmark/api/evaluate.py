"""`evaluate`: a model and the baselines on a user's own labelled data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchmark.api.data import Split
from benchmark.api.parse import SavedModel
from benchmark.api.score import ScoreResult, load_gold
from benchmark.context import Context
from benchmark.data.readers import ReadOptions
from benchmark.models.description import read_description, read_seen
from benchmark.output.text import span
from benchmark.plugins.registry import find_parsers
from benchmark.report.table import Table
from benchmark.results.caveats import MARK
from benchmark.tasks import get_task

MODEL = "model"


@dataclass(frozen=True)
class Evaluation:
    """The scores of MODEL, and then of each baseline."""

    gold: Split
    scores: dict[str, ScoreResult]
    #: How many of the examples made the model.
    seen: int

    def table(self) -> Table:
        """A line for each."""
        task, own = get_task(self.gold.task), self.scores[MODEL]
        main = task.ranking_metric(own)
        lines = [
            [name, *(f"{score:.1f}" for score in one.values()), span(one.interval(main)) or "none"]
            for name, one in self.scores.items()
        ]
        titles = [task.metrics[metric] for metric in own]
        inflated = (
            f"{MARK} The model was trained or selected on {self.seen:,} of these "
            f"{len(self.gold):,} {task.examples}, which inflates its score."
        )
        return Table(
            ["System", *titles, f"95% interval of {task.metrics[main]}"],
            lines,
            caption=f"{task.describe_labels(self.gold)} The labels were hidden from the model as "
            "it parsed. Any setting of a baseline is the best for them.".strip(),
            footnotes=[inflated] * bool(self.seen),
        )

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        systems = {name: one.to_dict() for name, one in self.scores.items()}
        return {"systems": systems, "seen_in_training": self.seen}


def evaluate(
    given: str, model: SavedModel, task_name: str | None, reading: ReadOptions
) -> Evaluation:
    """`given` is a file, an export or CORPUS:SPLIT. By default, the task is the model's."""
    task = get_task(task_name or read_description(model.folder).experiment.task)
    gold = load_gold(given, None, task.name, None, False, reading)
    parses = model.parse_all(list(map(task.hide_gold, gold)))
    scores = {MODEL: ScoreResult(gold, task.import_predictions(parses, gold).answers)}
    marks = {mark for own in read_seen(model.folder).values() for mark in own}
    forms = (gold, task.held_out_ends(gold)[0])
    seen = max(sum(task.fingerprint(one) in marks for one in form) for form in forms)
    return Evaluation(gold, scores | dict(_baselines(gold)), seen)


def _baselines(gold: Split) -> Iterator[tuple[str, ScoreResult]]:
    task = get_task(gold.task)
    for name in filter(None, (task.baseline, *task.other_baselines)):
        context = Context(labels=task.labels(gold), score=task.selection_score, task=task.name)
        parser = find_parsers(name)[0].load()()
        parser.fit(gold, gold, context)
        answers = task.validate(gold, parser.predict(list(map(task.hide_gold, gold))))
        chosen = "".join(f", {key}={value}" for key, value in context.notes.items())
        yield f"{name} (baseline{chosen})", ScoreResult(gold, answers)
