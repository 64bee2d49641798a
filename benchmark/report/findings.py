"""Which of the paper's results hold, in sentences that follow from the summary."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from benchmark.data.readers.tally import counted
from benchmark.report.published_figures import under_scorer
from benchmark.report.stand_ins import REDUCED, is_reduced, is_tuned
from benchmark.report.summary import Summary
from benchmark.results.rows import Row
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

    @property
    def name(self) -> str:
        return self.parser + f" {REDUCED}" * is_reduced(self.row)


def findings(summary: Summary) -> list[str]:
    """Plain text; empty unless the summary has the paper's figures beside ours."""
    results = list(_results(summary)) if summary.has_paper_figures else []
    if not results:
        return []
    metric, proposed = summary.task.main_metric, summary.task.references.proposed
    name = summary.task.short_name(summary.metrics[metric])
    lines = [
        proposed and _lead(results, proposed, metric, name),
        _closeness(results, name),
        _order(results, metric, name),
        _baseline(summary),
    ]
    if any(is_reduced(one.row) for one in results):
        lines.append(
            f"A reduced run ({REDUCED}) can confirm a published result, but cannot refute it."
        )
    return list(filter(None, lines))


def _results(summary: Summary) -> Iterator[_Result]:
    metric = summary.task.main_metric
    for parser in summary.task.references.systems:
        for place, figure in enumerate(summary.paper_figures(parser)):
            row = summary.systems.get(parser, {}).get(place)
            if figure and row and metric in row.systems and not is_tuned(row):
                like, metrics = under_scorer(summary, row, figure.scorer)
                yield _Result(
                    *(parser, summary.headers[place], row, figure.scores[summary.metrics[metric]]),
                    like=like.scores[metrics[metric]],
                    interval=like.intervals[metrics[metric]],
                    scorer=None if like is row else figure.scorer,
                    is_scorer_unknown=summary.task.references.is_scorer_unknown(figure.system),
                )


def _lead(results: Sequence[_Result], proposed: str, metric: str, name: str) -> str:
    claim = f"The paper's main result is that {proposed} has the best {name} in every setting."
    sides: dict[str, list[str]] = {"ahead": [], "not ahead": []}
    verdicts: dict[str, list[str]] = {"holds": [], "fails": [], "stays open": []}
    for own in (one for one in results if one.parser == proposed):
        if rivals := [x for x in results if x.setting == own.setting and x is not own]:
            is_ahead = all(own.row.main_score > one.row.main_score for one in rivals)
            sides["ahead" if is_ahead else "not ahead"].append(own.setting)
            verdict = "holds" if all(_beats(own, one, metric) for one in rivals) else "stays open"
            is_beaten = any(_beats(one, own, metric) for one in rivals)
            verdicts["fails" if is_beaten else verdict].append(own.setting)
    if not any(sides.values()):
        return f"{claim} That is not tested yet: it has not run beside another of the systems."
    standing = ", and ".join(f"{side} on {listed(at)}" for side, at in sides.items() if at)
    outcome = ". It ".join(f"{verdict} on {listed(at)}" for verdict, at in verdicts.items() if at)
    if verdicts["stays open"]:
        outcome += ", where a gap is within noise, rests on one seed, or is to a reduced run"
    return (
        f"{claim} Among the paper's systems that have run here, it is {standing}. "
        f"The result {outcome}."
    )


def _is_clear(a: _Result, b: _Result, metric: str) -> bool:
    return a.row.against(b.row, metric).p_value < LEVEL


def _leads(a: _Result, b: _Result) -> bool:
    """A reduced run may be behind for its size alone, so a lead over one does not count."""
    return a.row.main_score > b.row.main_score and not is_reduced(b.row)


def _beats(a: _Result, b: _Result, metric: str) -> bool:
    """Whether the one parser is better than the other, and not only its trained model."""
    return _leads(a, b) and not _is_of_models(a, b) and _is_clear(a, b, metric)


def _is_of_models(a: _Result, b: _Result) -> bool:
    return a.row.is_one_model or b.row.is_one_model


def _closeness(results: Sequence[_Result], name: str) -> str:
    if not (results := [one for one in results if one.interval]):
        return ""
    below = [one for one in results if one.interval and one.theirs > one.interval[1]]
    above = [one for one in results if one.interval and one.theirs < one.interval[0]]
    inside = len(results) - len(below) - len(above)
    sentences = [
        f"The published {name} lies in our 95% interval in {inside} of {len(results)} cells."
    ]
    for side, outside in (("lower", below), ("higher", above)):
        gaps = [f"{one.name} on {one.setting} ({one.like - one.theirs:+.1f})" for one in outside]
        sentences += [f"Ours is {side} for {listed(gaps)}."] if gaps else []
    for parser, scorer in dict.fromkeys((x.parser, x.scorer) for x in results if x.scorer):
        sentences.append(f"For {parser}, both sides are {scorer} scores.")
    if unknown := sum(one.is_scorer_unknown for one in results):
        sentences.append(
            f"In {unknown} of the cells, the published scorer is not known, and may explain a gap."
        )
    return " ".join(sentences)


def _order(results: Sequence[_Result], metric: str, name: str) -> str:
    if not (pairs := list(_pairs(results))):
        return ""
    clear = [(a, b) for a, b in pairs if _is_clear(a, b, metric)]
    confirmed = sum(_leads(a, b) for a, b in clear)
    turned = [f"{b.name} beats {a.name} on {a.setting}" for a, b in clear if _leads(b, a)]
    undecided = len(clear) - confirmed - len(turned)
    of_models = sum(_is_of_models(a, b) for a, b in clear if _leads(a, b) or _leads(b, a))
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
    """Within a setting, with the paper's winner first."""
    for a, b in combinations(sorted(results, key=lambda one: -one.theirs), 2):
        if a.setting == b.setting and a.theirs != b.theirs:
            yield a, b


def _baseline(summary: Summary) -> str:
    """The paper has no trivial baseline, so its cross-domain figures had no scale."""
    task, (metric, name) = summary.task, next(iter(summary.metrics.items()))
    ours: list[bool] = []
    theirs: list[bool] = []
    for place in range(len(summary.columns)):
        rows = [x[place] for x in summary.systems.values() if place in x and x[place].finished]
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
