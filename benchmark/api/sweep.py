"""`sweep`: choose a parser's settings on dev, and then score only those on test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import PositiveInt

from benchmark.api.arguments import Name, Names, as_list, as_settings, library_call, run_config
from benchmark.api.results import Results
from benchmark.api.run import check_device, run_plan
from benchmark.errors import BenchmarkError
from benchmark.harness.config import ParserReference, RunConfig
from benchmark.harness.job import Step
from benchmark.harness.planning.grid import Grid, Trial, plan_grid, share_code
from benchmark.harness.planning.plan import Plan, plan_run
from benchmark.output.text import paragraphs
from benchmark.plugins.registry import find_parsers
from benchmark.profiles import DEFAULT_PROFILE, load_profile
from benchmark.report.leaderboard import render_as
from benchmark.report.sweep_table import Tried, sweep_table
from benchmark.results.privacy import note_withheld, shareable_settings
from benchmark.results.ranking import ranked_groups
from benchmark.results.selection import selector
from benchmark.runtime.devices import AUTO
from benchmark.tasks import DEFAULT_TASK, get_task


@dataclass(frozen=True, repr=False)
class Sweep:
    """The settings that were tried. Printed or in a notebook, it shows them ranked.

    Attributes:
        dev: The Results on dev, with the `failures` of the sweep.
        test: With `then_test`, the Results on test. They have only the best settings of the grid.
    """

    tried: list[Tried]
    dev: Results
    test: Results | None = None

    def __repr__(self) -> str:
        return paragraphs(sweep_table(self.tried).terminal(), repr(self.test) if self.test else "")

    def _repr_markdown_(self) -> str:
        table = render_as([sweep_table(self.tried)], "markdown")
        return paragraphs(table, (self.test and self.test._repr_markdown_()) or "")

    @property
    def best(self) -> dict[str, Any]:
        """The values of the grid that won, by setting."""
        return self.tried[0].settings

    @property
    def name(self) -> str:
        """The name of the row with the best settings, as `compare` takes it."""
        return selector(self.tried[0].rows[0])

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each combination, best first: its "settings", and its "scores" on dev."""
        return [{"settings": tried.settings, "scores": tried.scores} for tried in self.tried]

    def summary(self, format: str = "markdown") -> str:
        """Return the ranked settings as "markdown", "latex" or "csv", in a form safe to share."""
        records = [row.first for tried in self.tried for row in tried.rows]
        note_withheld(records, "variant")
        shown = [
            replace(tried, settings=shareable_settings(records, tried.settings))
            for tried in self.tried
        ]
        return render_as([sweep_table(shown)], format)


@library_call
def sweep(
    parser: ParserReference,
    grid: Mapping[str, Any],
    corpus: Names = (),
    *,
    then_test: bool = False,
    test: Names = (),
    task: str = DEFAULT_TASK,
    profile: Name = DEFAULT_PROFILE,
    seeds: int | list[int] | None = None,
    settings: Mapping[str, Any] | None = None,
    out: Name | None = None,
    encoder: Name | None = None,
    device: str = AUTO,
    precision: str = AUTO,
    jobs: PositiveInt | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    deadline: float | None = None,
    init: Name | None = None,
    label_map: Name | dict[str, str] | None = None,
    resegment: bool | None = None,
) -> Sweep:
    """Score every combination of some settings on dev. Finished work is reused.

    Args:
        parser: A registered name, "file.py:Class", or a class.
        grid: The values to try for each setting: `{"window": [2, 4]}`.
        corpus: The corpora to train on. Settings are ranked by their mean over corpora and seeds.
        then_test: Score the best settings on test. Without it, no test file is read.
        test: The corpora that `then_test` scores. By default, those of `corpus`.
        settings: Changes to the profile's that hold for every combination. The other arguments
            are those of `run`.

    Example:
        >>> found = benchmark.sweep(Mine, grid={"window": [2, 4]}, corpus="stac", then_test=True)
        >>> found.best, benchmark.compare(found.test, found.name, "previous")
    """
    name = find_parsers(*as_list(parser))[0].name
    config = run_config(
        locals(), parsers=parser, corpora=corpus, settings=as_settings({name: settings})
    )
    # The grid's values become JSON, like any other setting.
    lists = {key: [*choices] if _is_many(choices) else [choices] for key, choices in grid.items()}
    values = as_settings({name: lists}).get(name, {})
    return run_sweep(config, values, then_test, device, jobs, scheduler)


def plan_sweep(config: RunConfig, grid: Grid, then_test: bool) -> tuple[Plan, list[Trial]]:
    """Plan the sweep's jobs, which are scored on dev."""
    if config.test and not then_test:
        raise BenchmarkError("A sweep reads no test file unless you pass --then-test.")
    config = replace(config, task=get_task(config.task).name)
    return plan_grid(config, find_parsers(config.parsers[0])[0].name, grid)


def run_sweep(
    config: RunConfig,
    grid: Grid,
    then_test: bool,
    device: str,
    jobs: int | None,
    scheduler: str | None,
    show: Callable[[Sweep], None] = lambda found: None,
) -> Sweep:
    """Run a sweep. `show` gets the ranking before anything is scored on test."""
    check_device(device, scheduler)
    plan, trials = plan_sweep(config, grid, then_test)
    dev = run_plan(plan, device, jobs, scheduler)
    ranked = sorted(
        ((_tried(trial, grid), trial) for trial in trials), key=lambda pair: -pair[0].main_score
    )
    best, winner = ranked[0]
    if not best.rows:
        failure = dev.failures[0]
        raise BenchmarkError(f"Every setting failed. {failure.message} Log: {failure.job.log_file}")
    show(found := Sweep([tried for tried, _ in ranked], dev))
    if not then_test:
        return found
    # The seeds were those of the trials. On test, they would choose among the folds.
    has_folds = load_profile(config.profile).folds is not None
    on_test = replace(winner.config, seeds=()) if has_folds else winner.config
    final = replace(plan_run(on_test), stop_at=plan.stop_at, settings_tried=len(trials))
    share_code(final.jobs, plan.jobs[0])
    return replace(found, test=run_plan(final, device, jobs, scheduler))


def _is_many(values: Any) -> bool:
    return hasattr(values, "__iter__") and not isinstance(values, (str, Mapping))


def _tried(trial: Trial, grid: Grid) -> Tried:
    """Collect a trial's rows. If any job failed there are none, as its mean would not compare."""
    all_settings = trial.jobs[0].experiment.settings | trial.jobs[0].setting_files
    settings = {key: all_settings[key] for key in grid}
    if any(job.next_step() != Step.NOTHING for job in trial.jobs):
        return Tried(settings, [])
    found = (
        job.result_files(evaluation).intact_record()
        for job in trial.jobs
        for evaluation in job.evaluations
    )
    return Tried(settings, [row for rows in ranked_groups(filter(None, found)) for row in rows])
