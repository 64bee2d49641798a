"""From a RunConfig to a list of jobs."""

import copy
import logging
import time
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.data.corpora.download import CorpusUnavailableError
from benchmark.errors import BenchmarkError
from benchmark.harness.config import RunConfig
from benchmark.harness.job import Job
from benchmark.harness.planning.corpora import (
    TestsByTrain,
    choose_corpora,
    in_domain_only,
    load_corpora,
    masked_corpora,
)
from benchmark.harness.planning.parsers import ConfiguredParser, select_parsers
from benchmark.harness.planning.repeat_command import repeat_command
from benchmark.harness.planning.task_groups import split_by_task
from benchmark.plugins.code_digest import digest_module
from benchmark.profiles import DEFAULT_PROFILE, SAMPLE_PROFILE, Profile, load_profile
from benchmark.results.evaluation import Evaluation
from benchmark.results.provenance import project_commit
from benchmark.results.record import Code, Experiment, ProfileSummary, TrainingCorpus
from benchmark.runtime.devices import check_precision
from benchmark.runtime.pretrained import EncoderVersion, encoder_version
from benchmark.runtime.seeds import check_seeds
from benchmark.tasks import JOIN, Datasets, MaskedTextError, get_task, registered_tasks, task_names

log = logging.getLogger(__name__)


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
    #: What puts the task's baseline into each table, if none of `jobs` does.
    baselines: list[Job] = field(default_factory=list)


def plan_run(config: RunConfig) -> Plan:
    """Check the config and fetch its data. Nothing is trained, and the output is not touched."""
    started = time.time()
    check_precision(config.precision)
    plan = _plan(config)
    if config.deadline is None:
        return plan
    return replace(plan, jobs=_most_wanted_first(plan.jobs), stop_at=started + config.deadline)


def plan_baseline(config: RunConfig) -> list[Job]:
    """Only the baseline of the config's tables, for results that were made elsewhere."""
    planner = _Planner(config, load_profile(config.profile))
    return planner.baseline(choose_corpora(config, planner.corpora, planner.catalogue))


def _most_wanted_first(jobs: list[Job]) -> list[Job]:
    """A whole table with one seed before any second seed, and smaller corpora before larger."""
    seeds = list(dict.fromkeys(job.experiment.seed for job in jobs))
    trains = list(dict.fromkeys(job.experiment.train for job in jobs))

    def rank(job: Job) -> tuple[int, int, int]:
        experiment = job.experiment
        return seeds.index(experiment.seed), job.train_data.size, trains.index(experiment.train)

    return sorted(jobs, key=rank)


def _plan(config: RunConfig) -> Plan:
    profile = load_profile(config.profile)
    profile.tasks |= {task: profile.for_task(task) for task in task_names(config.task)}
    sections = {task: profile.tasks[task] for task in task_names(config.task)}
    for section in () if config.is_capped else sections.values():
        section.caps = {}
    parsers = select_parsers(config, sections)
    try:
        return _plan_tasks(config, profile, parsers)
    except CorpusUnavailableError as error:
        is_named = config.profile != DEFAULT_PROFILE or not config.may_fall_back
        if is_named or config.corpora or config.train or config.test:
            raise
        log.warning("%s\nRunning on the bundled sample instead.", error)
    return _plan(replace(config, profile=SAMPLE_PROFILE, out=_sample_folder(config.out)))


def _plan_tasks(
    config: RunConfig, profile: Profile, parsers: dict[str, list[ConfiguredParser]]
) -> Plan:
    parts = [config] if config.task in registered_tasks() else split_by_task(config, parsers)
    planners = [_Planner(part, profile) for part in parts]
    masked = ", ".join(sorted({name for planner in planners for name in planner.masked}))
    advice = planners[0].task.unmasking_advice
    planners = [planner for planner in planners if planner.corpora or not planner.masked]
    if not planners:
        raise MaskedTextError(
            f"There is nothing to run on: the text of {masked} is masked. {advice}"
        )
    # First: without the corpora, the sample runs and needs no encoder.
    loaded = [planner.load(parsers[planner.task.name]) for planner in planners]
    if masked and (config.corpora or profile.name != SAMPLE_PROFILE):
        log.warning("Skipped, as their text is masked: %s. %s", masked, advice)
    jobs, baselines = list[Job](), list[Job]()
    for planner, chosen in zip(planners, loaded, strict=True):
        jobs += planner.jobs(chosen)
        names = {parser.source.name for parser, _ in chosen}
        if not config.needs_saving and (config.no_speakers or planner.task.baseline not in names):
            tested = (corpora for _, corpora in chosen)
            baselines += planner.baseline(max(tested, key=lambda one: sum(map(len, one.values()))))
    users = {one.source.name for group in parsers.values() for one in group if one.uses_encoder}
    return Plan(jobs, planners[0].out, frozenset(users), config.timeout, baselines=baselines)


def _sample_folder(out: Path | None) -> Path | None:
    """The sample stays out of a folder that holds real results."""
    if out is not None and any(path.name != SAMPLE_PROFILE for path in out.glob("records/*")):
        return out / SAMPLE_PROFILE
    return out


class _Planner:
    def __init__(self, config: RunConfig, profile: Profile) -> None:
        self.config, self.profile = config, profile
        self.task = get_task(config.task)
        self.section = profile.for_task(config.task)
        self.datasets = Datasets(self.task, self.section.caps)
        self.catalogue = self.datasets.catalogue
        self.out = config.out or Path("runs", profile.name)
        self.encoder = config.encoder or self.section.encoder
        self.split = "dev" if config.dev_only else "test"
        self.seeds = list(dict.fromkeys(config.seeds or self.section.seeds or profile.seeds))
        check_seeds(self.seeds)
        self.commit, self.is_edited = project_commit()
        self.scorer = digest_module(type(self.task).__module__)
        self.masked = masked_corpora(config, self.datasets)
        self.corpora = [c for c in config.corpora or self.section.corpora if c not in self.masked]

    def load(self, parsers: list[ConfiguredParser]) -> list[tuple[ConfiguredParser, TestsByTrain]]:
        """Choose each parser's corpora, and read them."""
        config, crossing = self.config, self.section.cross_domain
        matrix = own = choose_corpora(replace(config, corpora=()), self.corpora, self.catalogue)
        if crossing is not None and not (config.corpora or config.test):
            own = in_domain_only(matrix)
        chosen = [(one, matrix if one.source.name in (crossing or ()) else own) for one in parsers]
        is_crossed = any(corpora is matrix for _, corpora in chosen)
        load_corpora(matrix if is_crossed else own, self.datasets, self.split)
        return chosen

    def jobs(self, chosen: list[tuple[ConfiguredParser, TestsByTrain]]) -> list[Job]:
        """One for each seed, parser and training corpus."""
        version = self._encoder_version([parser for parser, _ in chosen])
        # Seed by seed, so that an interrupted run already has a whole table.
        return [
            self._job(parser.trained_on(train), train, tests, seed, version)
            for seed in self.seeds
            for parser, corpora in chosen
            if seed == self.seeds[0] or not parser.deterministic
            for train, tests in corpora.items()
        ]

    def baseline(self, corpora: TestsByTrain) -> list[Job]:
        """With the profile's first seed, so that every run into a folder reuses the same jobs."""
        if not (name := self.task.baseline):
            return []
        plain, config = copy.copy(self), self.config
        plain.config = RunConfig(parsers=[name], profile=config.profile, dev_only=config.dev_only)
        plain.seeds = (self.section.seeds or self.profile.seeds)[:1]
        try:
            [[parser]] = select_parsers(plain.config, {self.task.name: self.section}).values()
        except BenchmarkError as error:
            log.warning("The tables will lack their baseline, %s. %s", name, error)
            return []
        return plain.jobs([(parser, corpora)])

    def _encoder_version(self, parsers: list[ConfiguredParser]) -> EncoderVersion | None:
        if all(parser.uses_encoder is False for parser in parsers):
            return None
        try:
            return encoder_version(self.encoder)
        except BenchmarkError:
            if self.config.encoder or any(parser.uses_encoder for parser in parsers):
                raise
            return None  # an undeclared parser fails only if it does ask for the encoder

    def _experiment(
        self, parser: ConfiguredParser, train: str, seed: int, version: EncoderVersion | None
    ) -> Experiment:
        encoder = None if parser.uses_encoder is False else version
        variant: dict[str, Any] = dict(parser.changed)
        if encoder is not None and self.encoder != self.section.encoder:
            # Folders of different models often share a name, such as "best".
            suffix = f"@{encoder.revision[:8]}" if Path(self.encoder).is_dir() else ""
            variant["encoder"] = encoder.name + suffix
        if self.config.no_speakers:
            variant["no_speakers"] = True
        return Experiment(
            task=self.task.name,
            profile=ProfileSummary.of(self.profile, self.task.name),
            parser=parser.source.name,
            card=parser.card,
            variant=variant,
            baseline=parser.profile_values,
            settings=parser.settings,
            seed=seed,
            train=train,
            held_out=self.datasets.held_out(train),
            encoder=encoder,
            code=Code(
                digest=parser.code_digest, commit=self.commit, uncommitted_changes=self.is_edited
            ),
            deterministic=parser.deterministic,
        )

    def _training_corpus(self, name: str) -> TrainingCorpus:
        corpus = self.catalogue.get(name)
        return TrainingCorpus(
            name=name,
            licence=corpus.licence,
            citation=corpus.citation,
            train_size=self.datasets.summary(name, "train").size,
            dev_size=self.datasets.summary(name, "dev").size,
        )

    def _job(
        self, parser: ConfiguredParser, train: str, tests: list[str], seed: int, version: Any
    ) -> Job:
        folders = {name: path.resolve() for name, path in self.catalogue.folders.items()}
        experiment = self._experiment(parser, train, seed, version)
        commands = partial(repeat_command, self.config, parser, experiment)
        evaluations = [
            Evaluation.of(self.datasets, train, test, self.split, commands(test, self.catalogue))
            for test in tests
        ]
        return Job(
            experiment=experiment,
            source=parser.source,
            train_data=self.datasets.summary(train, "train"),
            dev_data=self.datasets.summary(train, "dev"),
            corpora=list(map(self._training_corpus, train.split(JOIN))),
            folders=folders,
            evaluations=evaluations,
            scorer=self.scorer,
            encoder_source=self.encoder,
            setting_files={key: path.resolve() for key, path in parser.files.items()},
            no_speakers=self.config.no_speakers,
            import_failure=parser.import_failure,
            uses_gpu=parser.uses_gpu,
            secrets=parser.secrets,
            details=[self.datasets.details(train, one) for one in ("train", "dev")],
            precision=self.config.precision,
            out=self.out.resolve(),
        )
