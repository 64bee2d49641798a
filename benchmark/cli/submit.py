"""`submit`: rank predictions that were made elsewhere."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from benchmark.cli.gold import TaskOption
from benchmark.data.catalogue import Catalogue
from benchmark.errors import BenchmarkError
from benchmark.harness import submission
from benchmark.harness.floors import add_floors
from benchmark.harness.plan import plan_run
from benchmark.harness.request import RunRequest
from benchmark.parser import Card
from benchmark.report.page import render_rankings
from benchmark.report.rows import group_key
from benchmark.report.site import RUN_PAGE, write_run_page
from benchmark.tasks import get_task
from benchmark.tasks.detection import detect_task

log = logging.getLogger(__name__)


def submit(
    predictions: Annotated[Path, typer.Argument(help="For the test file of `data export`.")],
    name: Annotated[str, typer.Option("--name", "--parser", metavar="NAME", help="The row's.")],
    test: Annotated[str, typer.Option("--test", "--corpus", metavar="C", help="The corpus.")],
    train: Annotated[
        str | None, typer.Option(metavar="C[+C]", help="What it learned from, if not that corpus.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="P", help="The one given to `data export`, if any.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds of one name share a row.")] = 1,
    task: TaskOption = None,
    paper: Annotated[str, typer.Option(help="For the table of methods.")] = "",
    encoding: Annotated[str, typer.Option(help="Likewise: the model that reads the text.")] = "",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/PROFILE.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite an earlier submission.")
    ] = False,
) -> None:
    """Score a predictions file, and give it a row that is marked as submitted."""
    catalogue = Catalogue()
    folder, record = submission.submit(
        submission.Submission(
            predictions=predictions,
            name=name,
            test=test,
            train=train or test,
            task=task or detect_task(catalogue.get(catalogue.one_name(test)), predictions),
            profile=profile,
            seed=seed,
            card=Card(paper=paper, encoding=encoding),
            out=out,
            replace=replace,
        )
    )
    if floor := get_task(record.task).floor:
        request = RunRequest(
            parsers=[floor],
            train=[train or test],
            test=[test],
            task=record.task,
            profile=profile or record.profile.name,
            out=folder,
        )
        try:
            add_floors(plan_run(request).jobs)
        except BenchmarkError as error:
            log.warning("The table lacks its floor, %s. %s", floor, error)
    records = write_run_page(folder)
    print(render_rankings([one for one in records if group_key(one) == group_key(record)]))
    log.info("Wrote %s.", folder / RUN_PAGE)
