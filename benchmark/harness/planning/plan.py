"""From a RunConfig to a list of jobs."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmark.data.corpora.download import CorpusUnavailableError
from benchmark.errors import BenchmarkError
from benchmark.harness.config import RunConfig
from benchmark.harness.job import Job
from benchmark.harness.planning.adaptation import Start
from benchmark.harness.planning.jobs import Planner
from benchmark.harness.planning.parsers import ConfiguredParser, select_parsers
from benchmark.profiles import DEFAULT_PROFILE, SAMPLE_PROFILE, Profile, load_profile
from benchmark.runtime.devices import check_precision
from benchmark.tasks import JOIN, Catalogue, Datasets, MaskedTextError, registered_tasks, task_names
from benchmark.tasks.partitions import check_folds
from benchmark.tasks.splits import tasks_of

log = logging.getLogger(__name__)
_CORPUS_FIELDS = ("corpora", "train", "test")


@dataclass(frozen=True)
class Plan:
    """The jobs of a run, in order, and its output folder."""

    jobs: list[Job]
    out: Path
    #: The parsers that declared a need for the encoder.
    encoder_users: frozenset[str]
    timeout: float | None = None
    #: The deadline, as `time.time()` will give it.
    stop_at: float | None = None
    #: The jobs that add the task's baseline to each table, if none of `jobs` does.
    baselines: list[Job] = field(default_factory=list)
    #: In a sweep, the number of combinations that were tried, for the records.
    settings_tried: int | None = None


def plan_run(config: RunConfig) -> Plan:
    """Check the config and fetch its data. Nothing is trained, and the output is not touched."""
    started = time.time()
    check_precision(config.precision)
    plan = _plan(config)
    if config.deadline is None:
        return plan
    return replace(plan, jobs=_most_wanted_first(plan.jobs), stop_at=started + config.deadline)


def plan_baseline(config: RunConfig, loaded: Datasets) -> list[Job]:
    """Return only the baseline's jobs, for the tables of results that were made elsewhere."""
    planner = Planner(config, profile_of(config))
    planner.datasets.share_registered(loaded)
    return planner.baseline(planner.choose_corpora())


def profile_of(config: RunConfig) -> Profile:
    """The config's profile, with the number of folds that the run is to have."""
    profile = load_profile(config.profile)
    if config.dev_only:
        if config.folds is not None:
            raise BenchmarkError("--dev-only scores no fold. Leave out either it or --folds.")
        # The folds hold the test split too, which tuning must not read.
        return profile.model_copy(update={"folds": None})
    if (folds := profile.folds if config.folds is None else config.folds) is None:
        return profile
    check_folds(folds, config.seeds)
    if config.shots:
        raise BenchmarkError(
            "--shots needs the fixed splits. Use it without --folds, in a profile such as cpu."
        )
    return profile.model_copy(update={"folds": folds})


def _most_wanted_first(jobs: list[Job]) -> list[Job]:
    """Sort jobs by seed, so that a whole table comes first, and then by training size."""
    seeds = list(dict.fromkeys(job.experiment.seed for job in jobs))
    trains = list(dict.fromkeys(job.experiment.train for job in jobs))

    def rank(job: Job) -> tuple[int, int, int]:
        experiment = job.experiment
        return seeds.index(experiment.seed), job.train_data.size, trains.index(experiment.train)

    return sorted(jobs, key=rank)


def _plan(config: RunConfig) -> Plan:
    profile = profile_of(config)
    profile.tasks |= {task: profile.for_task(task) for task in task_names(config.task)}
    sections = {task: profile.tasks[task] for task in task_names(config.task)}
    for section in () if config.is_capped else sections.values():
        section.caps = {}
    start = Start(config.init) if config.init else None
    skipped: list[str] = []
    parsers = select_parsers(config, sections, start, skipped.append)
    try:
        plan = _plan_tasks(config, profile, parsers, start)
        for notice in skipped:  # warn only after planning, so that a mistake gets one message
            log.warning("%s", notice)
        return plan
    except CorpusUnavailableError as error:
        is_named = config.profile != DEFAULT_PROFILE or not config.may_fall_back
        if is_named or config.corpora or config.train or config.test or start:
            raise
        log.warning("%s\nRunning on the bundled sample instead.", error)
    return _plan(replace(config, profile=SAMPLE_PROFILE, out=_sample_folder(config.out)))


def _plan_tasks(
    config: RunConfig,
    profile: Profile,
    parsers: dict[str, list[ConfiguredParser]],
    start: Start | None,
) -> Plan:
    parts = [config] if config.task in registered_tasks() else split_by_task(config, parsers)
    planners = [Planner(part, profile, start) for part in parts]
    masked = ", ".join(sorted({name for planner in planners for name in planner.masked}))
    advice = planners[0].task.unmasking_advice
    planners = [planner for planner in planners if planner.corpora or not planner.masked]
    if not planners:
        raise MaskedTextError(
            f"There is nothing to run on: the text of {masked} is masked. {advice}"
        )
    # Load the corpora first. If they are unavailable, the sample runs and needs no encoder.
    loaded = [planner.load(parsers[planner.task.name]) for planner in planners]
    if masked and (config.corpora or profile.name != SAMPLE_PROFILE):
        log.warning("Skipped, as their text is masked: %s. %s", masked, advice)
    jobs, baselines = list[Job](), list[Job]()
    for planner, chosen in zip(planners, loaded, strict=True):
        jobs += planner.jobs(chosen)
        names = {parser.source.name for parser, _ in chosen}
        is_variant = config.no_speakers or config.shots or start
        if not config.needs_saving and (is_variant or planner.task.baseline not in names):
            tested = (corpora for _, corpora in chosen)
            baselines += planner.baseline(
                max(tested, key=lambda matrix: sum(map(len, matrix.values())))
            )
    users = {
        parser.source.name for group in parsers.values() for parser in group if parser.uses_encoder
    }
    return Plan(jobs, planners[0].out, frozenset(users), config.timeout, baselines=baselines)


def _sample_folder(out: Path | None) -> Path | None:
    """Return the folder for the sample's results, which must not mix with real results."""
    if out is not None and any(path.name != SAMPLE_PROFILE for path in out.glob("records/*")):
        return out / SAMPLE_PROFILE
    return out


def split_by_task(config: RunConfig, tasks: Iterable[str]) -> list[RunConfig]:
    """Return a config for each task that has some of the named corpora. Refuse an unused one."""
    parts = []
    for task in tasks:
        named = {key: names for key in _CORPUS_FIELDS if (names := getattr(config, key))}
        kept: Any = {
            key: [name for name in names if task in _tasks_of(name)] for key, names in named.items()
        }
        if all(kept.values()):
            parts.append(replace(config, task=task, **kept))
    used = {name for part in parts for key in _CORPUS_FIELDS for name in getattr(part, key)}
    for reference in (*config.corpora, *config.train, *config.test):
        if reference not in used:
            raise BenchmarkError(
                f"No task of {config.task} fits {reference} together with the run's parsers and "
                f"other corpora. It has gold data for: {', '.join(_tasks_of(reference)) or 'none'}."
            )
    return parts


def _tasks_of(reference: str) -> list[str]:
    catalogue = Catalogue()
    first, *others = (
        tasks_of(catalogue.get(name)) for name in catalogue.name(reference).split(JOIN)
    )
    return [task for task in first if all(task in other for other in others)]
