"""A comparison of two parsers in words for the terminal, or as a table."""

from typing import Any

from tabulate import tabulate

from benchmark.output.serialise import dicts_as_csv
from benchmark.output.text import paragraphs, printable, probability, span
from benchmark.report.csv import rounded
from benchmark.report.table import Table
from benchmark.results.caveats import MARK
from benchmark.scoring.significance import LEVEL
from benchmark.suggestions import listed
from benchmark.tasks import get_task


def describe_comparison(result: dict[str, Any]) -> str:
    """One entry of the result of `compare`, as text for the terminal."""
    task = get_task(result["task"])
    a, b = (printable(result[side]["name"]) for side in "ab")
    seeds = " and ".join(str(len(result[side]["seeds"])) for side in "ab")
    title = f"{printable(result['table'])}: {result['examples']:,} {task.examples}"
    title += "" if result["folds"] else f"; seeds: {seeds}"
    lines = [
        [task.metrics[metric], *_figures(test), probability(test["p_value"])]
        for metric, test in result["metrics"].items()
    ]
    scores = _table(lines, ["", a, b, "difference", "95% interval", "p"], "lrrrrr")
    key = task.ranking_metric(result["metrics"])
    metric = task.metrics[key]
    verdict = _verdict(result, result["metrics"][key], metric, task.examples)
    gaps = [
        [
            gap["position"],
            *(f"{gap[key]:.1f}" for key in ("a_hits", "b_hits")),
            gap["gold"],
            printable(gap["description"]),
        ]
        for gap in result["largest_gaps"]
    ]
    sides = [(a, result["a"]), (b, result["b"])]
    notes = [
        f"{name} is the published row, not one of yours."
        for name, side in sides
        if side["published"]
    ]
    notes += [
        printable(f"{MARK} {name}: {text}.") for name, side in sides for text in side["caveats"]
    ]
    parts = [title, scores, verdict, "\n".join(notes), result["caveat"]]
    if gaps:
        parts.append(f"The {task.examples} where they differ most, with their counts for {metric}:")
        parts.append(_table(gaps, ["position", a, b, "gold", ""], "rrrrl"))
    return paragraphs(*parts)


def difference_table(result: dict[str, Any]) -> Table:
    """One entry of `compare` as a table: a line for each bucket, or else for each metric."""
    task, (a, b) = get_task(result["task"]), (result[side]["name"] for side in "ab")
    about = f"The difference is {a} minus {b}."
    if "buckets" in result:
        kind = task.breakdowns[result["by"]]
        headers, subject, p_key = [kind.axis, kind.items], kind.title, "p_holm"
        tests = [([test["bucket"], f"{test['gold']:,}"], test) for test in result["buckets"]]
        about = f"{kind.legend} {about} p has Holm's correction for the number of lines."
    else:
        headers, subject, p_key = ["Metric"], f"{a} against {b}", "p_value"
        tests = [([task.metrics[metric]], test) for metric, test in result["metrics"].items()]
    lines = [[*start, *_figures(test), probability(test[p_key])] for start, test in tests]
    return Table(
        [*headers, a, b, "Difference", "95% interval", "p"],
        lines,
        title=f"{subject}, {result['table']}",
        caption=f"{about} {_one_seed_note([result['a'], result['b']])}".strip(),
    )


def differences_as_csv(results: list[dict[str, Any]]) -> str:
    """A line of plain numbers for each bucket, or else each metric, of every comparison."""
    rows = []
    for result in results:
        metrics = [{"metric": metric, **test} for metric, test in result["metrics"].items()]
        for test in result.get("buckets", metrics):
            row = {"table": result["table"], **test}
            row["low"], row["high"] = row.pop("interval") or (None, None)
            rows.append(rounded(row))
    return dicts_as_csv(rows)


def _figures(test: dict[str, Any]) -> list[str]:
    scores = [f"{test[side]:.1f}" for side in "ab"]
    return [*scores, f"{test['difference']:+z.1f}", span(test["interval"], signed=True)]


def _verdict(result: dict[str, Any], test: dict[str, Any], metric: str, examples: str) -> str:
    better, worse = (_subject(result[side]) for side in ("ab" if test["difference"] > 0 else "ba"))
    verdict = f"In {metric}, {better} is better than {worse}."
    if test["p_value"] >= LEVEL:
        verdict = f"In {metric}, the two cannot be told apart on this data."
        low, high = test["interval"] or (0, 0)
        if low > 0 or high < 0:
            verdict += f" The interval says otherwise, but with few {examples}, trust the test."
    return "\n".join(filter(None, [verdict, _one_seed_note([result["a"], result["b"]])]))


def _subject(side: dict[str, Any]) -> str:
    name = printable(side["name"])
    return f"this trained model of {name}" if side["one_model"] else name


def _one_seed_note(sides: list[dict[str, Any]]) -> str:
    if not (names := [printable(side["name"]) for side in sides if side["one_model"]]):
        return ""
    return (
        f"With one seed of {listed(names)}, the test compares trained models and not parsers. "
        "To compare the parsers, run them with several seeds, or with --folds 5."
    )


def describe_against_all(results: list[dict[str, Any]]) -> str:
    """Text that compares one row with the others of its table, in the main metric."""
    first, task = results[0], get_task(results[0]["task"])
    key = task.ranking_metric(first["metrics"])
    name, tests = printable(first["a"]["name"]), [result["metrics"][key] for result in results]
    lines = [
        [
            printable(result["b"]["name"]) + (", published" if result["b"]["published"] else ""),
            f"{test['b']:.1f}",
            f"{test['difference']:+z.1f}",
            span(test["interval"], signed=True),
            *map(probability, (test["p_value"], test["p_holm"])),
            _standing(result, test),
        ]
        for result, test in zip(results, tests, strict=True)
    ]
    metric = task.metrics[key]
    headers = ["against", metric, "difference", "95% interval", "p", "p (Holm)", f"{name} is"]
    sides = [first["a"], *(result["b"] for result in results)]
    notes = [
        printable(f"{MARK} {side['name']}: {text}.") for side in sides for text in side["caveats"]
    ]
    notes += filter(None, [_one_seed_note(sides)])
    title = f"{printable(first['table'])}: {name} has {tests[0]['a']:.1f} {metric}"
    return paragraphs(title, _table(lines, headers, "lrrrrrl"), "\n".join(notes), first["caveat"])


def _standing(result: dict[str, Any], test: dict[str, Any]) -> str:
    if test["p_holm"] >= LEVEL:
        return "not told apart"
    standing = "better" if test["difference"] > 0 else "worse"
    is_of_models = result["a"]["one_model"] or result["b"]["one_model"]
    return f"{standing}, as trained here" if is_of_models else standing


def _table(lines: list[list[Any]], headers: list[str], sides: str) -> str:
    alignment = ["left" if side == "l" else "right" for side in sides]
    return str(tabulate(lines, headers, disable_numparse=True, colalign=alignment))
