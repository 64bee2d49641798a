"""The task `dialogue` joins the parts that the other files of this folder define."""

import logging
import reprlib
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmark.data.corpora.manifest import Corpus
from benchmark.data.json_text import read_json_values
from benchmark.data.readers import ReadOptions, read_dialogues
from benchmark.data.readers.json_dialogues import dialogue_records
from benchmark.data.reading import read_source
from benchmark.data.relations import RELATIONS, unify_relation
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.scoring.analysis import Analysis
from benchmark.scoring.counts import Counts
from benchmark.tasks.base import Scores
from benchmark.tasks.chats.task import ChatTask
from benchmark.tasks.dialogue import (
    attachment,
    audit,
    breakdowns,
    other_scorers,
    predictions,
    resegmenting,
    seq2seq,
)
from benchmark.tasks.dialogue.importing import import_links
from benchmark.tasks.dialogue.link_strings import full_names
from benchmark.tasks.dialogue.splits import clean_gold, load_split
from benchmark.tasks.predictions import Imported, ImportOptions, name_of

log = logging.getLogger(__name__)


class DialogueTask(ChatTask):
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
    other_metrics = other_scorers.METRICS
    main_metric = "rooted_las"
    labelled_metrics = ("rooted_las", "strict_las")
    summary_metrics = {"rooted_uas": "uas", "rooted_las": "las"}  # noqa: RUF012
    baseline = "previous"
    answer_place = '"relations"'
    conventions = attachment.CONVENTIONS
    scorer_version = attachment.SCORER_VERSION
    predictions_version = predictions.FORMAT_VERSION
    introduction = (
        "A dialogue parser links each unit of a chat to the earlier ones that it responds to "
        '(UAS), and names the relation (LAS). "A → B" is trained on A and tested on B. The best '
        "LAS of a column is in bold. Within a profile, the neural parsers share an encoder."
    )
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

    fingerprint = staticmethod(predictions.fingerprint)
    format_predictions = staticmethod(predictions.format_predictions)
    format_examples = staticmethod(predictions.format_dialogues)
    check_answer = staticmethod(predictions.check_answer)
    count = staticmethod(attachment.count_dialogue)
    count_others = staticmethod(other_scorers.count)
    overlap = staticmethod(audit.count_repeats)
    repeat_keys = staticmethod(audit.repeat_keys)
    repeat_groups = staticmethod(audit.repeat_groups)
    audit = staticmethod(audit.audit_corpus)

    def load(self, corpus: Corpus, split: str) -> list[Dialogue]:
        path = corpus.source(split).path
        if path is None:
            return load_split(corpus, split)
        dialogues = self.read_gold_with(path, corpus.reading)
        if split == "train" and _has_only_replies(dialogues):
            raise BenchmarkError(
                f'{path} has replies, but no relations to learn from. Add its "relations", or in a '
                "table the column relation."
            )
        return dialogues

    def read_gold_with(self, path: Path, options: ReadOptions) -> list[Dialogue]:
        dialogues = _read(path, options)
        if loops := sum(
            link.head == link.dependent for dialogue in dialogues for link in dialogue.links
        ):
            log.warning("%s: %d links from a unit to itself are not scored.", path, loops)
        if not any(dialogue.links for dialogue in dialogues):
            raise BenchmarkError(
                f'{path} has no links to learn from or score against. Add its "relations", or in '
                "a table the columns head and relation, or reply_to."
            )
        if _has_only_replies(dialogues):
            log.warning(
                "%s has replies without relations, so LAS means nothing. If only some replies are "
                "stated, the recall of strict UAS is the score to read.",
                path,
            )
        return [clean_gold(dialogue) for dialogue in dialogues]

    def digest(self, examples: Sequence[Dialogue]) -> str:
        units = ([(unit.speaker, unit.text) for unit in dialogue.units] for dialogue in examples)
        links = (
            sorted((link.head, link.dependent, link.relation or "") for link in dialogue.links)
            for dialogue in examples
        )
        return digest_json(list(zip(units, links, strict=True)))

    def group_keys(self, corpus: Corpus, example: Dialogue) -> Iterator[Hashable]:
        yield from super().group_keys(corpus, example)
        if corpus.has_near_repeats:
            yield from audit.passages(example)

    def recut_copies(self, corpus: Corpus, examples: Sequence[Dialogue]) -> list[Dialogue]:
        return resegmenting.recut_copies(examples, corpus.units, self.labels(examples))

    def statistics(self, examples: Sequence[Dialogue]) -> dict[str, int]:
        pairs = [{(link.head, link.dependent) for link in dialogue.links} for dialogue in examples]
        parents = [Counter(dependent for _, dependent in links) for links in pairs]
        # Each pair of neighbours counts by whether they share a speaker, and are linked.
        neighbours = Counter(
            (bool(unit.speaker) and unit.speaker == before.speaker, (place, place + 1) in links)
            for dialogue, links in zip(examples, pairs, strict=True)
            for place, (before, unit) in enumerate(pairwise(dialogue.units))
        )
        return {
            "dialogues": len(examples),
            "units": sum(len(dialogue.units) for dialogue in examples),
            "words": sum(
                len(unit.text.split()) for dialogue in examples for unit in dialogue.units
            ),
            "links": sum(map(len, pairs)),
            "backward_links": sum(head > dependent for links in pairs for head, dependent in links),
            "units_with_several_parents": sum(
                count > 1 for counts in parents for count in counts.values()
            ),
            "longest_dialogue": max((len(dialogue.units) for dialogue in examples), default=0),
            "units_within_turns": neighbours[True, True] + neighbours[True, False],
            "neighbour_links_within_turns": neighbours[True, True],
            "neighbour_links_across_turns": neighbours[False, True],
        }

    def label_counts(self, examples: Sequence[Dialogue]) -> Counter[str]:
        return Counter(
            link.relation for dialogue in examples for link in dialogue.links if link.relation
        )

    def spell_label(self, label: str) -> str:
        return unify_relation(label)

    def relabel_gold(self, example: Dialogue, labels: Mapping[str, str]) -> Dialogue:
        links = self.relabel_answer(list(example.links), labels)
        return clean_gold(replace(example, links=tuple(links)))

    def relabel_answer(self, answer: list[Link], labels: Mapping[str, str]) -> list[Link]:
        return [
            replace(link, relation=labels.get(link.relation or "", link.relation))
            for link in answer
        ]

    def hide_gold(self, example: Dialogue) -> Dialogue:
        # A corpus's extra fields could repeat the answer, so they are removed too.
        units = tuple(
            Unit(unit.text, unit.speaker, unit.id, time=unit.time) for unit in example.units
        )
        return Dialogue(example.id, units)

    def hide_speakers(self, example: Dialogue) -> Dialogue:
        # Extra fields could name the speaker or the turn.
        units = tuple(Unit(unit.text, "", unit.id, time=unit.time) for unit in example.units)
        return Dialogue(example.id, units, example.links)

    def read_predictions(self, path: Path, examples: Sequence[Dialogue]) -> list[list[Link]]:
        records = dialogue_records(read_json_values(path))
        self.check_count(len(records), examples, str(path))
        answers = self.validate(examples, predictions.links_in(records, examples, path), str(path))
        self._notice_strange_labels(examples, answers, str(path))
        return answers

    def import_predictions(
        self,
        given: Path | Sequence[Any],
        examples: Sequence[Dialogue],
        labels: Mapping[str, str] | None = None,
        allow_missing: bool = False,
    ) -> Imported[list[Link]]:
        return self.import_with(given, examples, ImportOptions(labels or {}, allow_missing))

    def import_with(
        self, given: Path | Sequence[Any], examples: Sequence[Dialogue], options: ImportOptions
    ) -> Imported[list[Link]]:
        texts = _read(options.texts_from) if options.texts_from else None
        imported = import_links(self, given, examples, options, texts)
        # The user's map comes first, so that it can give an abbreviation another meaning.
        answers = [self.relabel_answer(links, options.labels) for links in imported.answers]
        names = full_names(self.unmapped_labels(examples, answers), self.labels(examples))
        names = {short: options.labels.get(full, full) for short, full in names.items()}
        answers = self.validate(examples, [self.relabel_answer(links, names) for links in answers])
        self._notice_strange_labels(examples, answers, name_of(given))
        return Imported(answers, imported.omissions)

    def _notice_strange_labels(
        self, examples: Sequence[Dialogue], answers: Sequence[list[Link]], name: str
    ) -> None:
        if strange := list(self.unmapped_labels(examples, answers)):
            log.warning("%s: the gold data never uses %s.", name, reprlib.repr(strange))

    def report(self, totals: dict[str, dict[str, Any]]) -> dict[str, Any]:
        counts: dict[str, Any] = {}
        for metric, sums in totals.items():
            convention, _, measure = metric.rpartition("_")
            counts.setdefault(convention, {})[measure] = Counts(**sums).as_json()
        return counts

    def analyse(self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]) -> Analysis:
        return breakdowns.analyse(examples, answers, self.tally(examples, answers))

    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        return [
            {"score": f"{convention.replace('_', '-')} {measure.upper()}", **counts}
            for convention, measures in scores.counts.items()
            for measure, counts in measures.items()
        ]

    def unmapped_labels(
        self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]
    ) -> dict[str, int]:
        given = Counter(link.relation for links in answers for link in links if link.relation)
        known = {*RELATIONS, *self.labels(examples)}
        return {name: given[name] for name in sorted(given.keys() - known)}

    def ceiling(self, examples: Sequence[Dialogue]) -> dict[str, float]:
        return self.score(examples, list(map(attachment.best_forward_tree, examples))).metrics


def _read(path: Path, options: ReadOptions | None = None) -> list[Dialogue]:
    if path.is_file() and ".json" in "".join(path.suffixes).lower() and not options:
        source = read_source(path)
        if seq2seq.is_data(source):
            return seq2seq.dialogues_in(source)
    return read_dialogues(path, options=options)


def _has_only_replies(dialogues: Sequence[Dialogue]) -> bool:
    return all(
        link.known and not link.relation for dialogue in dialogues for link in dialogue.links
    )
