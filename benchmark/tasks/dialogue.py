"""Dialogue parsing: which earlier unit each unit responds to, and how."""

import logging
import reprlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmark.data import audit, predictions_json
from benchmark.data.links import checked_answer, name_dialogue
from benchmark.data.manifest import Corpus
from benchmark.data.readers import read_dialogues
from benchmark.data.relations import RELATIONS
from benchmark.data.splits import clean_gold, load_split
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.scoring import attachment, breakdowns
from benchmark.scoring.analysis import Analysis
from benchmark.tasks.base import Scores, Task

log = logging.getLogger(__name__)


class DialogueTask(Task[Dialogue, list[Link]]):
    """Examples are dialogues, and an answer is a list of links."""

    name = "dialogue"
    title = "Dialogue parsing"
    examples = "dialogues"
    metrics = {  # noqa: RUF012
        "rooted_uas": "Rooted UAS",
        "rooted_las": "Rooted LAS",
        "strict_uas": "Strict UAS",
        "strict_las": "Strict LAS",
    }
    main_metric = "rooted_las"
    summary_metrics = {"rooted_uas": "uas", "rooted_las": "las"}  # noqa: RUF012
    floor = "previous"
    conventions = attachment.CONVENTIONS
    scorer_version = attachment.SCORER_VERSION
    predictions_version = predictions_json.FORMAT_VERSION
    legend = (
        "Scores are micro F1 against the whole gold graph, in percent: UAS over links, LAS over "
        "links with their relations. *Rooted* also counts a root link for each unit without a "
        "parent; *strict* counts only links between units."
    )
    ceiling_title = "best forward-only tree"
    breakdowns = breakdowns.BREAKDOWNS
    confusion_legend = (
        "Each line takes the gold links of one relation, and says how many of them were "
        "predicted with each relation, or missed."
    )

    def load(self, corpus: Corpus, split: str) -> list[Dialogue]:
        path = corpus.source(split).path
        return self.read_gold(path) if path else load_split(corpus, split)

    def read_gold(self, path: Path) -> list[Dialogue]:
        dialogues = read_dialogues(path)
        if loops := sum(link.head == link.dependent for d in dialogues for link in d.links):
            log.warning("%s: %d links from a unit to itself are not scored.", path, loops)
        if not any(dialogue.links for dialogue in dialogues):
            raise BenchmarkError(
                f'{path} has no links to learn from or score against. Add its "relations", or in '
                "a table the columns head and relation."
            )
        return [clean_gold(dialogue) for dialogue in dialogues]

    def fingerprint(self, example: Dialogue) -> str:
        return predictions_json.fingerprint(example)

    def digest(self, examples: Sequence[Dialogue]) -> str:
        return digest_json(
            [
                [
                    [(unit.speaker, unit.text) for unit in dialogue.units],
                    sorted((one.head, one.dependent, one.relation or "") for one in dialogue.links),
                ]
                for dialogue in examples
            ]
        )

    def statistics(self, examples: Sequence[Dialogue]) -> dict[str, int]:
        pairs = [{(link.head, link.dependent) for link in d.links} for d in examples]
        parents = [Counter(dependent for _, dependent in links) for links in pairs]
        return {
            "dialogues": len(examples),
            "units": sum(len(dialogue.units) for dialogue in examples),
            "links": sum(map(len, pairs)),
            "backward_links": sum(head > dependent for links in pairs for head, dependent in links),
            "units_with_several_parents": sum(n > 1 for unit in parents for n in unit.values()),
            "longest_dialogue": max((len(dialogue.units) for dialogue in examples), default=0),
        }

    def label_counts(self, examples: Sequence[Dialogue]) -> Counter[str]:
        return Counter(one.relation for d in examples for one in d.links if one.relation)

    def overlap(self, earlier: Sequence[Dialogue], later: Sequence[Dialogue]) -> tuple[int, int]:
        return audit.count_repeats(earlier, later)

    def hide_gold(self, example: Dialogue) -> Dialogue:
        # A corpus's extra fields could repeat the answer, so they go too.
        units = tuple(Unit(unit.text, unit.speaker, unit.id) for unit in example.units)
        return Dialogue(example.id, units)

    def hide_speakers(self, example: Dialogue) -> Dialogue:
        # Extra fields could name the speaker or the turn.
        units = tuple(Unit(unit.text, "", unit.id) for unit in example.units)
        return Dialogue(example.id, units, example.links)

    def validate(self, examples: Sequence[Dialogue], answers: Any) -> list[list[Link]]:
        if isinstance(answers, Iterator):
            answers = list(answers)
        if not isinstance(answers, (list, tuple)):
            raise BenchmarkError(
                f"`predict` returned {reprlib.repr(answers)}. Return one list of links a dialogue."
            )
        source = "The result of `predict`"
        predictions_json.check_answer_count(len(answers), examples, source)
        return [
            checked_answer(links, dialogue, f"{source}, {name_dialogue(position, dialogue.id)}")
            for position, (dialogue, links) in enumerate(zip(examples, answers, strict=True))
        ]

    def format_predictions(
        self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]
    ) -> str:
        return predictions_json.format_predictions(examples, answers)

    def read_predictions(self, path: Path, examples: Sequence[Dialogue]) -> list[list[Link]]:
        answers = predictions_json.read_predictions(path, examples)
        if strange := list(self.unmapped_labels(examples, answers)):
            log.warning("%s: the gold data never uses %s.", path, reprlib.repr(strange))
        return answers

    def score(self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]) -> Scores:
        scores = Scores({}, {})
        for (convention, measure), counts in attachment.count_corpus(examples, answers).items():
            scores.metrics[f"{convention}_{measure}"] = counts.f1
            scores.counts.setdefault(convention, {})[measure] = counts.as_json()
        return scores

    def analyse(self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]) -> Analysis:
        return breakdowns.analyse(examples, answers)

    def describe(self, example: Dialogue) -> str:
        opening = " / ".join(unit.text for unit in example.units[:10])
        name = "" if example.id is None else f"{example.id}, "
        return f"{name}{len(example.units)} units: {' '.join(opening.split())[:50]}"

    def format_examples(self, examples: Sequence[Dialogue]) -> str:
        """The content of a corpus file."""
        return predictions_json.format_dialogues(examples)

    def export(self, corpus: Corpus, split: str, examples: Sequence[Dialogue]) -> dict[str, str]:
        shown = list(map(self.hide_gold, examples)) if split == "test" else examples
        return {f"{split}.json": self.format_examples(shown)}

    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        return [
            {"score": f"{convention} {measure.upper()}", **counts}
            for convention, measures in scores.counts.items()
            for measure, counts in measures.items()
        ]

    def unmapped_labels(
        self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]
    ) -> dict[str, int]:
        given = Counter(link.relation for links in answers for link in links if link.relation)
        return {
            name: given[name]
            for name in sorted(given.keys() - {*RELATIONS, *self.labels(examples)})
        }

    def repeat_groups(self, examples: Sequence[Dialogue]) -> list[int]:
        return audit.repeat_groups(examples)

    def ceiling(self, examples: Sequence[Dialogue]) -> dict[str, float]:
        return self.score(examples, list(map(attachment.best_forward_tree, examples))).metrics
