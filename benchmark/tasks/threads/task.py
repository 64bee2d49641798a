"""The task `threads` joins the parts that the other files of this folder define."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmark.data.corpora.download import split_file
from benchmark.data.corpora.manifest import Corpus
from benchmark.data.readers import ReadOptions
from benchmark.data.readers.options import Labels
from benchmark.data.readers.tally import counted
from benchmark.data.threads import CONTEXT, NOTICE, thread_numbers
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.output.serialise import render_json
from benchmark.scoring.analysis import Analysis
from benchmark.scoring.metric import Array, Tallies
from benchmark.tasks import predictions
from benchmark.tasks.base import Scores
from benchmark.tasks.chats.inputs import notice_mark
from benchmark.tasks.chats.known_links import without_copied_links
from benchmark.tasks.chats.task import ChatTask
from benchmark.tasks.threads import breakdowns, corpora, logs, metrics, official
from benchmark.tasks.threads.importing import import_links
from benchmark.tasks.threads.labels import LABELLED_WITH, held_out_ends, labels_of
from benchmark.tasks.threads.logs import ANNOTATORS, context_of
from benchmark.tasks.threads.own_chats import read_labelled


class ThreadsTask(ChatTask):
    """Examples are logs, and an answer links each message that does not start a thread."""

    name = "threads"
    title = "Threads"
    examples = "logs"
    metrics = metrics.TITLES
    main_metric, fallback_metric = "link_f1", "one_to_one"
    summary_metrics = {key: key for key in ("link_f1", "vi", "one_to_one", "exact_f1")}  # noqa: RUF012
    baseline, other_baselines = "previous", ("pause", "other-speaker")
    answer_key, answer_place = "links", '"relations"'
    resampled = "stretches of about 100 messages"
    usage = "parse THIS_FOLDER CHAT"
    introduction = (
        "In a busy channel, several conversations run at once. A system for the task `threads` "
        "links each message to the one that it responds to, or lets it start a thread. Link F1 "
        "scores those links, and the other metrics the threads that they form."
    )
    legend = (
        "Scores are in percent, and pooled over logs, as in Kummerfeld et al. (2019). *Link F1* "
        "counts a thread's start as a link. *VI* is 1 minus the scaled variation of information, "
        "*ARI* the adjusted Rand index, *One-to-one* the overlap of the best matching of threads, "
        "and *Exact F1* counts identical threads of two messages or more. Data that has only "
        "threads is ranked by One-to-one. Where it states only some replies, Link F1 is the "
        "share of those that was found."
    )
    ceiling_title = "annotators, mean of three"
    breakdowns = breakdowns.BREAKDOWNS

    check_answer = staticmethod(logs.check_answer)

    def corpora(self) -> list[Corpus]:
        return corpora.read_corpora()

    def load(self, corpus: Corpus, split: str) -> list[Dialogue]:
        if corpus.source(split).file:
            return corpora.load_logs(corpus, split)
        return self.read_gold_with(split_file(corpus, split), corpus.reading)

    def read_gold_with(self, path: Path, options: ReadOptions) -> list[Dialogue]:
        found = read_labelled(path, options)
        if not any(log.links for log in found):
            raise BenchmarkError(
                f"{path} states no replies or threads to learn from or score against. Add its "
                '"relations", or in a table the column reply_to or thread.'
            )
        for position, log in enumerate(found):
            where = f"{path}, {self.name_example(position, log)}"
            if log.extra.get(LABELLED_WITH, Labels.LINKS) not in list(Labels):
                raise BenchmarkError(f"{where}: make {LABELLED_WITH} one of {', '.join(Labels)}.")
            if log.extra.get(CONTEXT, 0) not in range(len(log.units) + 1):
                raise BenchmarkError(
                    f"{where}: {CONTEXT} must be from 0 to its number of messages."
                )
        # As gold, a stated reply is no longer known to the model.
        bare = ([Link(link.head, link.dependent, None) for link in log.links] for log in found)
        links = map(tuple, map(self.check_answer, found, bare))
        return [replace(log, links=log_links) for log, log_links in zip(found, links, strict=True)]

    def held_out_ends(self, examples: Sequence[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
        # An export's channels are too uneven for whole ones to be held out.
        is_export = any(labels_of(log) != Labels.LINKS for log in examples)
        return held_out_ends(examples) if is_export or len(examples) == 1 else ([], [])

    def hide_gold(self, example: Dialogue) -> Dialogue:
        stated = tuple(link for link in example.links if link.known)
        units = tuple(_bare(unit, unit.speaker) if unit.extra else unit for unit in example.units)
        return Dialogue(example.id, units, stated, {CONTEXT: context_of(example)})

    def hide_speakers(self, example: Dialogue) -> Dialogue:
        return replace(example, units=tuple(_bare(unit, "") for unit in example.units))

    def fingerprint(self, example: Dialogue) -> str:
        return digest_json([unit.text for unit in example.units])[:16]

    def digest(self, examples: Sequence[Dialogue]) -> str:
        return digest_json(
            [
                [
                    context_of(log),
                    [
                        (unit.speaker, unit.text, unit.time, bool(unit.extra.get(NOTICE)))
                        for unit in log.units
                    ],
                    [(link.head, link.dependent) for link in log.links],
                    *([labels_of(log)] if labels_of(log) != Labels.LINKS else []),
                ]
                for log in examples
            ]
        )

    def statistics(self, examples: Sequence[Dialogue]) -> dict[str, int]:
        arcs = [metrics.scored_arcs(log, log.links) for log in examples]
        threads = (
            thread_numbers(len(log.units), log.links)[context_of(log) :]
            for log in examples
            if labels_of(log) != Labels.REPLIES
        )
        return {
            "logs": len(examples),
            "lines": sum(len(log.units) for log in examples),
            "scored_lines": sum(len(log.units) - context_of(log) for log in examples),
            "links": sum(map(len, arcs)),
            "starts": sum(message == parent for log_arcs in arcs for message, parent in log_arcs),
            "threads": sum(len(set(log_threads)) for log_threads in threads),
        }

    def format_examples(self, examples: Sequence[Dialogue]) -> str:
        def timed(unit: Unit) -> Unit:
            has_none = unit.time is None or "time" in unit.extra
            return unit if has_none else replace(unit, extra={**unit.extra, "time": unit.time})

        logs = [replace(log, units=tuple(map(timed, log.units))) for log in examples]
        return render_json(logs, with_threads=False)

    def format_predictions(
        self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]
    ) -> str:
        as_numbers: list[Any] = [list(map(_entry, links)) for links in answers]
        return super().format_predictions(examples, as_numbers)

    def import_predictions(
        self,
        given: Path | Sequence[Any],
        examples: Sequence[Dialogue],
        labels: Mapping[str, str] | None = None,
        allow_missing: bool = False,
    ) -> predictions.Imported[list[Link]]:
        options = predictions.ImportOptions(labels or {}, allow_missing)
        return self.import_with(given, examples, options)

    def import_with(
        self,
        given: Path | Sequence[Any],
        examples: Sequence[Dialogue],
        options: predictions.ImportOptions,
    ) -> predictions.Imported[list[Link]]:
        options.refuse_matching(self.name)
        if isinstance(given, Path):
            return without_copied_links(import_links(self, given, examples, options))
        listed = super().import_predictions(given, examples, options.labels, options.allow_missing)
        return without_copied_links(listed)

    def convert(
        self, file: Path, examples: Sequence[Dialogue], answers: Sequence[Any], out: Path | None
    ) -> str:
        return official.format_links(examples, answers)

    def count(self, example: Dialogue, answer: list[Link]) -> dict[str, dict[str, float]]:
        return {metric: tally.totals for metric, tally in self.tally([example], [answer]).items()}

    def tally(
        self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]
    ) -> dict[str, Tallies]:
        columns: dict[str, dict[str, list[float]]] = {metric: {} for metric in self.metrics}
        for log, links in zip(examples, answers, strict=True):
            for metric, statistics in metrics.by_stretch(log, links).items():
                for name, values in statistics.items():
                    columns[metric].setdefault(name, []).extend(values)
        known = {metric for log in examples for metric in metrics.measurable(log)} or columns
        return {
            metric: Tallies(**statistics)
            for metric, statistics in columns.items()
            if metric in known
        }

    def ceiling(self, examples: Sequence[Dialogue]) -> dict[str, float]:
        by_annotator = zip(*(log.extra.get(ANNOTATORS, ()) for log in examples), strict=False)
        scores = [
            self.score(examples, self.validate(examples, answers)).metrics
            for answers in by_annotator
        ]
        return {
            key: round(fmean(score[key] for score in scores), 6) for key in next(iter(scores), ())
        }

    def compute(self, metric: str, totals: Mapping[str, Array]) -> Any:
        return metrics.compute(metric, totals)

    def report(self, totals: dict[str, dict[str, Any]]) -> dict[str, Any]:
        # The sums are rounded, because Python versions add floats differently.
        return {
            key: {name: round(total, 6) for name, total in sums.items()}
            for key, sums in totals.items()
        }

    def describe_labels(self, examples: Sequence[Dialogue]) -> str:
        sizes, kinds = self.statistics(examples), set(map(labels_of, examples))
        messages = counted(sizes["scored_lines"], "message")
        if kinds == {Labels.REPLIES}:
            return (
                f"{messages} state {counted(sizes['links'], 'reply')}. Link F1 is the share found."
            )
        has_links = " and all their links" if kinds == {Labels.LINKS} else ""
        return f"The labels give {counted(sizes['threads'], 'thread')} of {messages}{has_links}."

    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        names = ("hits", "gold", "predicted")
        return [
            {"score": self.metrics[key], **{name: scores.counts[key].get(name) for name in names}}
            | {"value": value}
            for key, value in scores.metrics.items()
        ]

    def analyse(self, examples: Sequence[Dialogue], answers: Sequence[list[Link]]) -> Analysis:
        return Analysis(
            by_example=self.tally(examples, answers),
            breakdowns=breakdowns.count(examples, answers),
            parts=[len(metrics.stretch_starts(log)) for log in examples],
        )


def _bare(unit: Unit, speaker: str) -> Unit:
    """Drop the unit's extra fields, which could repeat the answer or name the speaker."""
    return Unit(unit.text, speaker, unit.id, notice_mark(unit), unit.time)


def _entry(link: Link) -> list[float]:
    confidence = [] if link.confidence is None else [round(link.confidence, 3)]
    return [link.head, link.dependent, *confidence]
