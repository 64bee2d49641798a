"""`leaderboard`: tables from result records."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark.api.results import load_results
from benchmark.cli.options import AllConventions, Many, flag, option
from benchmark.cli.output import write_result
from benchmark.errors import BenchmarkError
from benchmark.output.serialise import dicts_as_csv
from benchmark.report.leaderboard import FORMATS


def leaderboard(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="DIR...", help="Folders of results.")
    ] = None,
    chosen_format: Annotated[
        str | None, typer.Option("--format", metavar="|".join(FORMATS), help="Default: markdown.")
    ] = None,
    with_published: Annotated[
        bool, flag("--with-published", "Add the rows of our own leaderboard.")
    ] = False,
    breakdowns: Annotated[
        bool, flag("--breakdowns", "Add them to the Markdown; HTML always has them.")
    ] = False,
    viewer: Annotated[
        bool | None,
        flag("--viewer/--no-viewer", "In HTML, quote every corpus, or none. Default: public ones."),
    ] = None,
    summary: Annotated[bool, flag("--summary", "Only the summary tables.")] = False,
    all_conventions: AllConventions = False,
    columns: Annotated[
        str, option("NAME,...", "The summary with only these, as STAC,STAC->Molweni,Parameters.")
    ] = "",
    literature: Annotated[
        bool, flag("--literature", "The summary with the published systems that we do not run.")
    ] = False,
    task: Annotated[Many, option("T", "Only this task. Repeatable.")] = None,
    profile: Annotated[Many, option("P", "Only this profile. Repeatable.")] = None,
    parser: Annotated[Many, option("P", "Only this parser. Repeatable.")] = None,
    train: Annotated[Many, option("C", "Only this training corpus. Repeatable.")] = None,
    test: Annotated[Many, option("C", "Only this test corpus. Repeatable.")] = None,
    plot: Annotated[
        Path | None, option("FILE", "Also draw score against cost: .pdf, .svg or .png.")
    ] = None,
    ablations: Annotated[bool, flag("--ablations", "Only what each variant changes.")] = False,
    curves: Annotated[bool, flag("--curves", "Only the learning curves, also for --plot.")] = False,
    links: Annotated[bool, flag("--links", "Each gold or predicted link, as CSV.")] = False,
) -> None:
    """Print the tables of every record below the folders."""
    summary = summary or literature or bool(columns)
    if summary + ablations + curves + links > 1:
        raise BenchmarkError("Pass only one of --summary, --ablations, --curves and --links.")
    if all_conventions and (ablations or curves or links):
        raise BenchmarkError("--all-conventions is for the tables and --summary. Leave it out.")
    if (breakdowns or viewer) and (summary or ablations or curves or links):
        raise BenchmarkError("--breakdowns and --viewer are for the full tables. Leave them out.")
    if links and chosen_format not in (None, "csv"):
        raise BenchmarkError("--links writes CSV. Leave out --format.")
    output_format = chosen_format or "markdown"
    filters = (values or () for values in (task, profile, parser, train, test))
    results = load_results(folders or (), with_published).filter(*filters)
    if summary:
        text = results.summary(output_format, all_conventions, columns, literature)
    elif ablations or curves:
        text = (results.curves if curves else results.ablations)(output_format)
    elif links:
        text = dicts_as_csv(results.links(parser or ()), "\r\n")
    else:
        text = results.leaderboard(output_format, breakdowns, viewer, all_conventions)
    if plot:
        results.plot(plot, curves)
    write_result(text, None)
