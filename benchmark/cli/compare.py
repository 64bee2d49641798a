"""`compare`: whether two parsers differ by more than chance, and where."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from tabulate import tabulate

from benchmark.cli.options import AsJson, OnlyProfile, OnlyTask, OnlyTest, OnlyTrain
from benchmark.harness.plan import check_seeds
from benchmark.harness.rescoring import Gold
from benchmark.report import comparison
from benchmark.report.caveats import MARK
from benchmark.report.loading import require_records
from benchmark.report.ranking import caveat
from benchmark.report.rows import Row, group_title
from benchmark.report.selection import Scope
from benchmark.report.text import paragraphs, printable, probability, span
from benchmark.scoring.significance import DEFAULT_SEED, LEVEL
from benchmark.tasks import get_task

_ROW = "NAME, NAME:KEY=VALUE for a variant, or published:NAME."


def compare(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results.")],
    a: Annotated[str, typer.Argument(metavar="A", help=_ROW)],
    b: Annotated[
        str, typer.Argument(metavar="B", help="A name that DIR lacks is a published row.")
    ],
    task: OnlyTask = None,
    profile: OnlyProfile = None,
    train: OnlyTrain = None,
    test: OnlyTest = None,
    top: Annotated[int, typer.Option(metavar="N", min=0, help="Examples to list.")] = 5,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the resampling.")] = DEFAULT_SEED,
    group_repeats: Annotated[
        bool | None,
        typer.Option(
            "--group-repeats/--no-group-repeats",
            help="Resample near repeats together, as one. Default: on Molweni.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Test the difference between two rows, in every table that holds both."""
    check_seeds([seed])
    scope, gold = Scope(task, profile, train, test), Gold()
    results = [
        {
            **{key: getattr(one.a.first, key) for key in ("task", "train", "test", "split")},
            "profile": one.a.first.profile.name,
            "table": group_title(one.a.first),
            "a": _side(a, one.a, one.are_published[0]),
            "b": _side(b, one.b, one.are_published[1]),
            "examples": one.a.first.data["scored"].size,
            "seed": seed,
            "metrics": one.metrics(gold, group_repeats),
            "caveat": caveat(one.a.first, group_repeats),
            "largest_gaps": one.largest_gaps(top, gold),
        }
        for one in comparison.compare(require_records([folder]), a, b, scope, seed)
    ]
    print(json.dumps(results, indent=1) if as_json else "\n\n\n".join(map(_describe, results)))


def _side(name: str, row: Row, is_published: bool) -> dict[str, Any]:
    seeds = [record.seed for record in row.finished]
    return {"name": name, "seeds": seeds, "published": is_published, "caveats": row.caveats}


def _describe(result: dict[str, Any]) -> str:
    task = get_task(result["task"])
    a, b = (printable(result[side]["name"]) for side in "ab")
    seeds = " and ".join(str(len(result[side]["seeds"])) for side in "ab")
    title = f"{printable(result['table'])}: {result['examples']:,} {task.examples}; seeds: {seeds}"
    lines = [
        [
            task.metrics[metric],
            f"{one['a']:.1f}",
            f"{one['b']:.1f}",
            f"{one['difference']:+z.1f}",
            span(one["interval"], signed=True),
            probability(one["p_value"]),
        ]
        for metric, one in result["metrics"].items()
    ]
    scores = _table(lines, ["", a, b, "difference", "95% interval", "p"], "lrrrrr")
    main, metric = result["metrics"][task.main_metric], task.metrics[task.main_metric]
    better, worse = (a, b) if main["difference"] > 0 else (b, a)
    verdict = f"In {metric}, {better} is better than {worse}."
    if main["p_value"] >= LEVEL:
        verdict = f"In {metric}, the two cannot be told apart on this data."
    gaps = [
        [
            one["position"],
            *(f"{one[key]:.1f}" for key in ("a_hits", "b_hits")),
            one["gold"],
            printable(one["description"]),
        ]
        for one in result["largest_gaps"]
    ]
    listing = [
        f"The {task.examples} where they differ most, with their hits in {metric}:",
        _table(gaps, ["position", a, b, "gold", ""], "rrrrl") if gaps else "",
    ]
    sides = [(a, result["a"]), (b, result["b"])]
    notes = [
        f"{name} is the published row, not one of yours." for name, one in sides if one["published"]
    ]
    notes += [
        printable(f"{MARK} {name}: {text}.") for name, one in sides for text in one["caveats"]
    ]
    return paragraphs(
        title, scores, verdict, "\n".join(notes), result["caveat"], *(listing if gaps else [])
    )


def _table(lines: list[list[Any]], headers: list[str], sides: str) -> str:
    alignment = ["left" if side == "l" else "right" for side in sides]
    return str(tabulate(lines, headers, disable_numparse=True, colalign=alignment))
