"""Which of the paper's results hold, in sentences that follow from the summary."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from benchmark.data.readers.tally import counted
from benchmark.report.published_figures import under_scorer
from benchmark.report.summary import Summary
from benchmark.report.table import Table
from benchmark.report.titles import corpus_title
from benchmark.results.rows import REDUCED, Row
from benchmark.scoring.significance import LEVEL, Interval
from benchmark.suggestions import listed


class _Result(NamedTuple):
    """Our run of one of the paper's systems in one of its settings."""

    parser: str
    setting: str
    row: Row
    theirs: float
    #: Our score and its interval under the published figure's scorer, and its name if not ours.
    like: float
    interval: Interval | None
    scorer: str | None
    is_scorer_unknown: bool


def findings(summary: Summary) -> list[str]:
    """Plain sentences on the paper's results; none unless the summary has the paper's figures."""
    results = list(_results(summary)) if summary.has_paper_figures else []
    if not results:
        return []
    name = summary.task.short_name(summary.metrics[summary.task.main_metric])
    lines = [
        main_result(summary),
        _closeness(results, name),
        _order(results, name),
        _baseline(summary),
    ]
    if any(result.row.is_reduced for result in results):
        lines.append(
            f"A reduced run ({REDUCED}) can confirm a published result, but cannot refute it."
        )
    return list(filter(None, lines))


def main_result(summary: Summary) -> str:
    """A sentence on whether the paper's own system is its best here; empty if few have run."""
    references = summary.task.references
    ran = [name for name in references.systems if name in summary.systems]
    figures = summary.paper_figures(references.proposed)
    if len(ran) < 2 or not any(figures):
        return ""
    verdicts: dict[str, list[str]] = {"holds": [], "fails": [], "stays open": []}
    for place, header in enumerate(summary.headers):
        rows = {
            row.system: row for row in summary.ranking(place) if row.system in ran and row.systems
        }
        proposed = rows.pop(references.proposed, None)
        if not (proposed and rows and figures[place]):
            continue
        if any(_beats(rival, proposed) for rival in rows.values()):
            verdicts["fails"].append(header)
        elif all(_beats(proposed, rival) for rival in rows.values()):
            verdicts["holds"].append(header)
        else:
            is_ahead = all(proposed.main_score > rival.main_score for rival in rows.values())
            verdicts["stays open"].append(f"{header} ({'ahead' if is_ahead else 'behind'})")
    outcomes = [
        f"{verdict} on {listed(headers)}" for verdict, headers in verdicts.items() if headers
    ]
    outcome = "; it ".join(outcomes) or f"is not tested yet: {references.proposed} has not run here"
    if outcomes and len(ran) < len(references.systems):
        outcome += f", with {len(ran)} of their {len(references.systems)} systems run"
    return (
        f"The main result of {references.authors}, that {references.proposed} has the best "
        f"{summary.metric_name} of the parsers in their paper, {outcome}."
    )


def reductions(summary: Summary) -> Table:
    """A table of how each reduced run differs from the profile."""
    rows = (row for line in summary.systems.values() for row in line.values() if row.is_reduced)
    lines = {
        (row.system, corpus_title(row.first.train), ", ".join(row.differences)): None
        for row in rows
    }
    return Table(["Parser", "Trained on", "With"], list(lines), text_columns=3)


def _results(summary: Summary) -> Iterator[_Result]:
    metric = summary.task.main_metric
    for parser in summary.task.references.systems:
        for place, figure in enumerate(summary.paper_figures(parser)):
            row = summary.systems.get(parser, {}).get(place)
            if figure and row and metric in row.systems and not row.is_tuned:
                like, metrics = under_scorer(summary, row, figure.scorer)
                yield _Result(
                    *(parser, summary.headers[place], row, figure.scores[summary.metrics[metric]]),
                    like=like.scores[metrics[metric]],
                    interval=like.intervals[metrics[metric]],
                    scorer=None if like is row else figure.scorer,
                    is_scorer_unknown=summary.task.references.is_scorer_unknown(figure.system),
                )


def _is_clear(a: Row, b: Row) -> bool:
    return a.against(b, a.main_metric).p_value < LEVEL


def _leads(a: Row, b: Row) -> bool:
    """Whether `a` scores above `b`. A lead over a reduced run may be due to size, so it is none."""
    return a.main_score > b.main_score and not b.is_reduced


def _beats(a: Row, b: Row) -> bool:
    """Whether parser `a` is better than parser `b`, and not only one trained model of it."""
    return _leads(a, b) and not (a.is_one_model or b.is_one_model) and _is_clear(a, b)


def _closeness(results: Sequence[_Result], name: str) -> str:
    if not (results := [result for result in results if result.interval]):
        return ""
    below = [result for result in results if result.interval and result.theirs > result.interval[1]]
    above = [result for result in results if result.interval and result.theirs < result.interval[0]]
    inside = len(results) - len(below) - len(above)
    sentences = [
        f"The published {name} lies in our 95% interval in {inside} of {len(results)} cells."
    ]
    for side, outside in (("lower", below), ("higher", above)):
        gaps = [
            f"{result.row.name} on {result.setting} ({result.like - result.theirs:+.1f})"
            for result in outside
        ]
        sentences += [f"Ours is {side} for {listed(gaps)}."] if gaps else []
    for parser, scorer in dict.fromkeys(
        (result.parser, result.scorer) for result in results if result.scorer
    ):
        sentences.append(f"For {parser}, both sides are {scorer} scores.")
    if unknown := sum(result.is_scorer_unknown for result in results):
        sentences.append(
            f"In {unknown} of the cells, the published scorer is not known, and may explain a gap."
        )
    return " ".join(sentences)


def _order(results: Sequence[_Result], name: str) -> str:
    if not (pairs := list(_pairs(results))):
        return ""
    clear = [(a.row, b.row, a.setting) for a, b in pairs if _is_clear(a.row, b.row)]
    confirmed = sum(_leads(a, b) for a, b, _ in clear)
    turned = [f"{b.name} beats {a.name} on {setting}" for a, b, setting in clear if _leads(b, a)]
    undecided = len(clear) - confirmed - len(turned)
    decided = ((a, b) for a, b, _ in clear if _leads(a, b) or _leads(b, a))
    of_models = sum(a.is_one_model or b.is_one_model for a, b in decided)
    reversed_pairs = f"{len(turned)}: {listed(turned)}" if turned else "none"
    sentences = [
        f"Of {counted(len(pairs), 'pair')} of systems that the paper orders by {name}, a paired "
        f"test confirms {confirmed}, cannot tell {len(pairs) - len(clear)} apart, and reverses "
        f"{reversed_pairs}."
    ]
    if of_models:
        sentences.append(
            f"In {of_models} of those that it decides, a parser has one seed, so the test "
            "compares trained models and not parsers."
        )
    if undecided:
        sentences.append(f"In {undecided} more, a reduced run is behind.")
    return " ".join(sentences)


def _pairs(results: Sequence[_Result]) -> Iterator[tuple[_Result, _Result]]:
    """The pairs of results that share a setting, with the paper's winner first."""
    for a, b in combinations(sorted(results, key=lambda result: -result.theirs), 2):
        if a.setting == b.setting and a.theirs != b.theirs:
            yield a, b


def _baseline(summary: Summary) -> str:
    """A sentence on how many cross-domain scores beat our trivial baseline. The paper has none."""
    task, (metric, name) = summary.task, next(iter(summary.metrics.items()))
    ours: list[bool] = []
    theirs: list[bool] = []
    for place in range(len(summary.columns)):
        rows = [
            line[place]
            for line in summary.systems.values()
            if place in line and line[place].finished
        ]
        baseline = next((row for row in rows if row.first.is_baseline), None)
        if baseline and metric in baseline.scores and not baseline.first.in_domain:
            least = baseline.scores[metric]
            ours += [row.scores[metric] > least for row in rows if row is not baseline]
            figures = (summary.paper_figures(parser)[place] for parser in task.references.systems)
            for figure in filter(None, figures):
                like, metrics = under_scorer(summary, baseline, figure.scorer)
                theirs.append(figure.scores[name] > like.scores[metrics[metric]])
    if not theirs:
        return ""
    return (
        f"Across domains, the {task.short_name(name)} of {task.references.baseline} "
        f"({task.baseline}) is beaten by {sum(theirs)} of the {len(theirs)} published figures, and "
        f"by {sum(ours)} of our {len(ours)}."
    )
