"""From a request to a list of jobs."""

import copy
import logging
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmark.data.catalogue import JOIN, is_in_domain
from benchmark.data.disrpt.masking import MaskedTextError
from benchmark.data.download import CorpusUnavailableError
from benchmark.errors import BenchmarkError
from benchmark.harness.cells import Cells, choose_cells, in_domain_cells, load_cells
from benchmark.harness.code_digest import digest_module
from benchmark.harness.commands import corpus_reference, portable, repeat_command
from benchmark.harness.coverage import check_all_used, masked_corpora, narrowed
from benchmark.harness.datasets import Datasets
from benchmark.harness.devices import AUTO, check_precision
from benchmark.harness.encoders import encoder_version
from benchmark.harness.entrants import Entrant, entrants_by_task, floor_entrant
from benchmark.harness.jobs import Evaluation, Job
from benchmark.harness.profile import DEFAULT_PROFILE, SAMPLE_PROFILE, Profile, load_profile
from benchmark.harness.provenance import project_commit
from benchmark.harness.records import (
    Code,
    EncoderVersion,
    Experiment,
    ProfileSummary,
    TrainingCorpus,
)
from benchmark.harness.request import RunRequest
from benchmark.tasks import TASK_GROUPS, get_task, task_names

MAX_SEED = 2**32 - 1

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
    #: What puts the task's floor into each table, if none of `jobs` does.
    floors: list[Job] = field(default_factory=list)


def plan_run(request: RunRequest) -> Plan:
    """Check the request and fetch its data. Nothing is trained, and the output is not touched."""
    started = time.time()
    check_precision(request.precision)
    plan = _plan(request)
    if request.deadline is None:
        return plan
    return replace(plan, jobs=_most_wanted_first(plan.jobs), stop_at=started + request.deadline)


def _most_wanted_first(jobs: list[Job]) -> list[Job]:
    """A whole table with one seed before any second seed, and smaller corpora before larger."""
    seeds = list(dict.fromkeys(job.experiment.seed for job in jobs))
    trains = list(dict.fromkeys(job.experiment.train for job in jobs))

    def rank(job: Job) -> tuple[int, int, int]:
        experiment = job.experiment
        return seeds.index(experiment.seed), job.train_data.size, trains.index(experiment.train)

    return sorted(jobs, key=rank)


def _plan(request: RunRequest) -> Plan:
    profile = load_profile(request.profile)
    choices = {task: profile.for_task(task) for task in task_names(request.task)}
    if not request.is_capped:
        for section in choices.values():
            section.caps = {}
    entrants = entrants_by_task(request, choices)
    try:
        return _plan_tasks(request, profile, entrants)
    except CorpusUnavailableError as error:
        is_named = request.profile != DEFAULT_PROFILE or not request.may_fall_back
        if is_named or request.corpora or request.train or request.test:
            raise
        log.warning("%s\nRunning on the bundled sample instead.", error)
    return _plan(replace(request, profile=SAMPLE_PROFILE, out=_sample_folder(request.out)))


def check_seeds(seeds: list[int]) -> None:
    """NumPy takes no others."""
    if not all(0 <= seed <= MAX_SEED for seed in seeds):
        raise BenchmarkError(f"A seed must lie between 0 and {MAX_SEED}. Change --seed.")


def summarise_profile(profile: Profile, task: str) -> ProfileSummary:
    """What a record says of its profile."""
    choices = profile.for_task(task)
    return ProfileSummary(
        name=profile.name, encoder=portable(choices.encoder), caps=choices.caps, note=profile.note
    )


def _plan_tasks(request: RunRequest, profile: Profile, entrants: dict[str, list[Entrant]]) -> Plan:
    parts = [request]
    if request.task in TASK_GROUPS:
        parts = [part for task in entrants if (part := narrowed(request, get_task(task)))]
        check_all_used(request, parts)
    planners = [_Planner(part, profile) for part in parts]
    masked = ", ".join(sorted({name for planner in planners for name in planner.masked}))
    planners = [planner for planner in planners if planner.corpora]
    if not planners:
        raise MaskedTextError(f"There is nothing to run on: the text of {masked} is masked.")
    # First: without the corpora, the sample runs and needs no encoder.
    cells = [planner.load(entrants[planner.task.name]) for planner in planners]
    if masked and (request.corpora or profile.name != SAMPLE_PROFILE):
        log.warning("%s", MaskedTextError(f"Skipped, as their text is masked: {masked}."))
    jobs = [job for one, own in zip(planners, cells, strict=True) for job in one.jobs(own)]
    users = {one.source.name for group in entrants.values() for one in group if one.uses_encoder}
    floors = [job for one, own in zip(planners, cells, strict=True) for job in one.floors(own)]
    return Plan(jobs, planners[0].out, frozenset(users), request.timeout, floors=floors)


def _sample_folder(out: Path | None) -> Path | None:
    """The sample stays out of a folder that holds real results."""
    if out is not None and any(path.name != SAMPLE_PROFILE for path in out.glob("records/*")):
        return out / SAMPLE_PROFILE
    return out


class _Planner:
    def __init__(self, request: RunRequest, profile: Profile) -> None:
        self.request, self.profile = request, profile
        self.task = get_task(request.task)
        self.choices = profile.for_task(request.task)
        self.datasets = Datasets(self.task, self.choices.caps)
        self.catalogue = self.datasets.catalogue
        self.out = request.out or Path("runs", profile.name)
        self.encoder = request.encoder or self.choices.encoder
        self.split = "dev" if request.dev_only else "test"
        self.seeds = list(dict.fromkeys(request.seeds or self.choices.seeds or profile.seeds))
        check_seeds(self.seeds)
        self.masked = masked_corpora(request, self.datasets)
        self.corpora = [c for c in request.corpora or self.choices.corpora if c not in self.masked]

    def load(self, entrants: list[Entrant]) -> list[tuple[Entrant, Cells]]:
        """Choose each parser's cells, and read their data."""
        request, crossing = self.request, self.choices.cross_domain
        matrix = own = choose_cells(replace(request, corpora=()), self.corpora, self.catalogue)
        if crossing is not None and not (request.corpora or request.test):
            own = in_domain_cells(matrix)
        chosen = [(one, matrix if one.source.name in (crossing or ()) else own) for one in entrants]
        is_crossed = any(cells is matrix for _, cells in chosen)
        load_cells(matrix if is_crossed else own, self.datasets, self.split)
        return chosen

    def jobs(self, chosen: list[tuple[Entrant, Cells]]) -> list[Job]:
        """One for each seed, parser and training corpus."""
        version = self._encoder_version([entrant for entrant, _ in chosen])
        commit, is_edited = project_commit()
        scorer = digest_module(type(self.task).__module__)
        jobs = []
        # Seed by seed, so that an interrupted run already has a whole table.
        for seed in self.seeds:
            for entrant, cells in chosen:
                if entrant.deterministic and seed != self.seeds[0]:
                    continue
                code = Code(
                    digest=entrant.code_digest, commit=commit, uncommitted_changes=is_edited
                )
                for train, tests in cells.items():
                    own = entrant.trained_on(train)
                    experiment = self._experiment(own, train, seed, code, version)
                    jobs.append(self._job(own, experiment, tests, scorer))
        return jobs

    def floors(self, chosen: list[tuple[Entrant, Cells]]) -> list[Job]:
        """With the profile's first seed, so that every run into a folder reuses the same ones."""
        request = self.request
        has_floor = any(entrant.source.name == self.task.floor for entrant, _ in chosen)
        if not request.adds_floor or (has_floor and not request.no_speakers):
            return []
        plain = copy.copy(self)
        plain.request = replace(request, no_speakers=False, encoder=None, precision=AUTO)
        plain.seeds = (self.choices.seeds or self.profile.seeds)[:1]
        floor = floor_entrant(self.task.name, self.choices)
        widest = max((cells for _, cells in chosen), key=lambda one: sum(map(len, one.values())))
        return plain.jobs([(floor, widest)]) if floor else []

    def _encoder_version(self, entrants: list[Entrant]) -> EncoderVersion | None:
        if all(entrant.uses_encoder is False for entrant in entrants):
            return None
        try:
            return encoder_version(self.encoder)
        except BenchmarkError:
            if self.request.encoder or any(entrant.uses_encoder for entrant in entrants):
                raise
            return None  # an undeclared parser fails only if it does ask for the encoder

    def _experiment(
        self, entrant: Entrant, train: str, seed: int, code: Code, version: EncoderVersion | None
    ) -> Experiment:
        encoder = None if entrant.uses_encoder is False else version
        variant: dict[str, Any] = dict(entrant.changed)
        if encoder is not None and self.encoder != self.choices.encoder:
            # Folders of different models often share a name, such as "best".
            suffix = f"@{encoder.revision[:8]}" if Path(self.encoder).is_dir() else ""
            variant["encoder"] = encoder.name + suffix
        if self.request.no_speakers:
            variant["no_speakers"] = True
        return Experiment(
            task=self.task.name,
            profile=summarise_profile(self.profile, self.task.name),
            parser=entrant.source.name,
            card=entrant.card,
            variant=variant,
            baseline=entrant.baseline,
            settings=entrant.settings,
            seed=seed,
            train=train,
            held_out=self.datasets.held_out(train),
            encoder=encoder,
            code=code,
            deterministic=entrant.deterministic,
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

    def _job(self, entrant: Entrant, experiment: Experiment, tests: list[str], scorer: str) -> Job:
        folders = {name: path.resolve() for name, path in self.catalogue.folders.items()}
        evaluations = [
            Evaluation(
                corpus=test,
                split=self.split,
                data=self.datasets.summary(test, self.split),
                signature=self.task.signature(
                    f"{test}:{self.split}", self.datasets.examples(test, self.split)
                ),
                in_domain=is_in_domain(experiment.train, test),
                folder=corpus_reference(test, self.catalogue) if test in folders else None,
                unseen_labels=self.datasets.unseen_labels(experiment.train, test, self.split),
                leakage=self.datasets.leakage(experiment.train, test, self.split),
                details=self.datasets.details(test, self.split),
                command=repeat_command(self.request, entrant, experiment, test, self.catalogue),
            )
            for test in tests
        ]
        return Job(
            experiment=experiment,
            source=entrant.source,
            train_data=self.datasets.summary(experiment.train, "train"),
            dev_data=self.datasets.summary(experiment.train, "dev"),
            corpora=list(map(self._training_corpus, experiment.train.split(JOIN))),
            folders=folders,
            evaluations=evaluations,
            scorer=scorer,
            encoder_source=self.encoder,
            setting_files={key: path.resolve() for key, path in entrant.files.items()},
            no_speakers=self.request.no_speakers,
            import_failure=entrant.import_failure,
            uses_gpu=entrant.uses_gpu,
            secrets=entrant.secrets,
            details=[self.datasets.details(experiment.train, one) for one in ("train", "dev")],
            precision=self.request.precision,
            out=self.out.resolve(),
        )
