"""What a summary shows, in a few computed sentences."""

from collections.abc import Iterator, Sequence

from benchmark.report.ranked_table import training_time
from benchmark.report.reproduction import main_result
from benchmark.report.summary import Summary
from benchmark.results.rows import Row
from benchmark.suggestions import listed


def headlines(summary: Summary) -> list[str]:
    """The summary's findings as plain sentences. A sentence is omitted if it lacks its runs."""
    makers = (_best, main_result, _across_domains, _resegmentation, _cost)
    return list(filter(None, (make(summary) for make in makers)))


def leader(summary: Summary) -> str:
    """A sentence that names the system which is first most often, for a list of summaries."""
    firsts = [ranking[0].system for _, ranking in _rankings(summary)]
    if not firsts:
        return ""
    name = max(firsts, key=firsts.count)
    where = f"in {firsts.count(name)} of {len(firsts)} settings"
    if len(set(firsts)) == 1:
        where = "in every setting" if len(firsts) > 1 else f"on {summary.headers[0]}"
    return f"{name} is first {where}."


def _rankings(summary: Summary) -> Iterator[tuple[str, list[Row]]]:
    for place, header in enumerate(summary.headers):
        if len(ranking := summary.ranking(place)) > 1:
            yield header, ranking


def _best(summary: Summary) -> str:
    wins: dict[str, list[str]] = {}
    is_of_models = False
    for header, (first, *rivals) in _rankings(summary):
        lead = f"by {first.main_score - rivals[0].main_score:.1f}"
        if rivals[0].is_tied_with_best:
            lead += ", within noise"
        elif tied := [row.system for row in rivals if row.is_tied_with_best]:
            lead += f", but not told apart from {listed(tied)}"
        wins.setdefault(first.system, []).append(f"{header} ({lead})")
        is_of_models |= first.is_one_model or rivals[0].is_one_model
    if not wins:
        return ""
    (name, settings), *others = wins.items()
    clauses = [f"{name} has the best {summary.metric_name} on {listed(settings)}"]
    clauses += [f"{name} on {listed(settings)}" for name, settings in others]
    sentence = "; ".join(clauses) + "."
    return f"As trained here, with one seed, {sentence}" if is_of_models else sentence


def _across_domains(summary: Summary) -> str:
    """A sentence on what parsers lose across domains, against their own score in domain."""
    first_metric, first_name = next(iter(summary.metrics.items()))
    losses, above_baseline = [], []
    for line in summary.systems.values():
        rows = {place: row for place, row in line.items() if _is_parser(row)}
        at_home = {row.first.test: row for row in rows.values() if row.first.in_domain}
        for place, row in rows.items():
            if not row.first.in_domain and row.first.test in at_home:
                losses.append(at_home[row.first.test].main_score - row.main_score)
                above_baseline += [
                    row.scores[first_metric] > baseline.scores[first_metric]
                    for baseline in summary.ranking(place)
                    if baseline.first.is_baseline and first_metric in baseline.scores
                ]
    if not losses:
        return ""
    change = _range([-loss for loss in losses], "+.0f")
    effect = f"lose {_range(losses, '.0f')}" if min(losses) > 0 else f"change by {change}"
    sentence = f"Trained on another corpus, the parsers {effect} points of {summary.metric_name}"
    if not above_baseline:
        return f"{sentence}."
    cases = f"{sum(above_baseline) or 'none'} of the {len(above_baseline)} cases"
    metric = summary.task.short_name(first_name)
    return f"{sentence}, and beat the baseline's {metric} in {cases}."


def _resegmentation(summary: Summary) -> str:
    metric, name = next(iter(summary.metrics.items()))
    gains: dict[str, list[float]] = {"across domains": [], "in domain": []}
    for line in summary.resegmented.values():
        for place, row in line.items():
            parser, plain = row.system, summary.systems.get(row.system, {}).get(place)
            if plain and plain.is_complete and row.is_complete:
                where = "in domain" if row.first.in_domain else "across domains"
                gains[where].append(row.scores[metric] - plain.scores[metric])
    changes = [f"by {_range(values, '+z.1f')} {where}" for where, values in gains.items() if values]
    if not changes:
        return ""
    return (
        f"Resegmenting its training data changes the {summary.task.short_name(name)} of {parser} "
        f"{', and '.join(changes)}."
    )


def _cost(summary: Summary) -> str:
    timed = [row for row in summary.ranking(0) if _is_parser(row) and row.training_seconds]
    if len(timed) < 2:
        return ""
    best, cheapest = timed[0], min(timed, key=lambda row: row.training_seconds or 0)
    start = f"On {summary.headers[0]}, {best.system} takes {training_time(best)} to train"
    if cheapest is best:
        return f"{start}, less than any other parser."
    gap = best.main_score - cheapest.main_score
    return f"{start}; {cheapest.system} takes {training_time(cheapest)}, and is {gap:.1f} behind."


def _is_parser(row: Row) -> bool:
    return row.is_complete and not row.first.card.floor


def _range(values: Sequence[float], style: str) -> str:
    return " to ".join(dict.fromkeys(format(end, style) for end in (min(values), max(values))))
