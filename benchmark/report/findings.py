"""Which of the paper's results hold, in sentences that follow from the summary."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from benchmark.report.summary import Summary
from benchmark.results.rows import Row
from benchmark.scoring.significance import LEVEL, paired_p_value


class _Result(NamedTuple):
    """A full run of one of the paper's systems in one of its settings."""

    parser: str
    setting: str
    row: Row
    ours: float
    theirs: float


def findings(summary: Summary) -> list[str]:
    """Plain text; empty unless the summary has the paper's figures beside ours."""
    if not summary.has_paper_figures:
        return []
    metric, references = summary.task.main_metric, summary.task.references
    results = [
        _Result(parser, summary.headers[place], row, row.scores[metric], figures[metric])
        for parser in references.systems
        for place, figures in enumerate(summary.paper_scores(parser))
        if figures and (row := summary.systems.get(parser, {}).get(place))
        if metric in row.systems and not row.is_variant
    ]
    if not results:
        return []
    name = summary.task.short_name(summary.metrics[metric])
    lead = references.proposed and _lead(results, references.proposed, name)
    lines = [lead, _closeness(results, metric, name)]
    return list(filter(None, [*lines, _order(results, metric, name), _baseline(summary)]))


def _lead(results: Sequence[_Result], proposed: str, name: str) -> str:
    claim = f"The paper's main result is that {proposed} has the best {name} in every setting."
    verdicts: dict[bool, list[str]] = {True: [], False: []}
    for own in (one for one in results if one.parser == proposed):
        if rivals := [one.ours for one in results if one.setting == own.setting and one is not own]:
            verdicts[own.ours > max(rivals)].append(own.setting)
    parts = [
        f"{'holds' if held else 'fails'} on {_list(at)}" for held, at in verdicts.items() if at
    ]
    if not parts:
        return f"{claim} That is not tested yet: it has no full run beside another of the systems."
    return f"{claim} Among the systems that have run here, that {' and '.join(parts)}."


def _closeness(results: Sequence[_Result], metric: str, name: str) -> str:
    below = [one for one in results if one.theirs > one.row.intervals[metric][1]]
    above = [one for one in results if one.theirs < one.row.intervals[metric][0]]
    inside = len(results) - len(below) - len(above)
    sentences = [
        f"The published {name} lies in our 95% interval in {inside} of {len(results)} cells."
    ]
    for side, outside in (("lower", below), ("higher", above)):
        gaps = [f"{one.parser} on {one.setting} ({one.ours - one.theirs:+.1f})" for one in outside]
        sentences += [f"Ours is {side} for {_list(gaps)}."] if gaps else []
    return " ".join(sentences)


def _order(results: Sequence[_Result], metric: str, name: str) -> str:
    pairs = list(_pairs(results))
    clear = [(a, b) for a, b in pairs if a.row.against(b.row, metric, paired_p_value) < LEVEL]
    turned = [f"{b.parser} beats {a.parser} on {a.setting}" for a, b in clear if b.ours > a.ours]
    if not pairs:
        return ""
    return (
        f"Of {len(pairs)} pair{'s' * (len(pairs) > 1)} of systems that the paper orders by {name}, "
        "a paired test confirms "
        f"{len(clear) - len(turned)}, cannot tell {len(pairs) - len(clear)} apart, and reverses "
        + (f"{len(turned)}: {_list(turned)}." if turned else "none.")
    )


def _pairs(results: Sequence[_Result]) -> Iterator[tuple[_Result, _Result]]:
    """Within a setting, with the paper's winner first."""
    for a, b in combinations(sorted(results, key=lambda one: -one.theirs), 2):
        if a.setting == b.setting and a.theirs != b.theirs:
            yield a, b


def _baseline(summary: Summary) -> str:
    """The paper has no trivial baseline, so its cross-domain figures had no scale."""
    task, (metric, name) = summary.task, next(iter(summary.metrics.items()))
    ours: list[bool] = []
    theirs: list[bool] = []
    for place, rows in enumerate(summary.columns):
        finished = [row for row in rows if row.finished and not row.is_variant]
        baseline = next((row for row in finished if row.first.is_baseline), None)
        if baseline and not baseline.first.in_domain:
            least = baseline.scores[metric]
            ours += [row.scores[metric] > least for row in finished if row is not baseline]
            figures = [summary.paper_scores(parser)[place] for parser in task.references.systems]
            theirs += [one[metric] > least for one in figures if one]
    if not theirs:
        return ""
    return (
        f"Across domains, the {task.short_name(name)} of {task.references.baseline} "
        f"({task.baseline}) is beaten by {sum(theirs)} of the {len(theirs)} published figures, and "
        f"by {sum(ours)} of our {len(ours)}."
    )


def _list(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
