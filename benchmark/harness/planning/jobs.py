"""The jobs of one task: one for each parser, training corpus, seed or fold, and number of shots."""

import copy
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.harness.config import RunConfig
from benchmark.harness.job import Job
from benchmark.harness.planning.adaptation import Start, check_shots
from benchmark.harness.planning.corpora import (
    TestsByTrain,
    choose_corpora,
    each_test_once,
    in_domain_only,
    load_corpora,
    masked_corpora,
    without_undividable,
)
from benchmark.harness.planning.parsers import ConfiguredParser, select_parsers
from benchmark.harness.planning.repeat_command import repeat_command
from benchmark.plugins.code_digest import digest_module
from benchmark.profiles import Profile
from benchmark.results.evaluation import Evaluation
from benchmark.results.output_folder import catalogue_for
from benchmark.results.provenance import project_commit
from benchmark.results.record import Code, Experiment, ProfileSummary, Shots, TrainingCorpus
from benchmark.runtime.pretrained import EncoderVersion, encoder_version
from benchmark.runtime.seeds import check_seeds
from benchmark.tasks import JOIN, Datasets, get_task
from benchmark.tasks.labels import read_label_map
from benchmark.tasks.partitions import Partition, partition_for

log = logging.getLogger(__name__)


class Planner:
    """Turns parsers into jobs, for one task."""

    def __init__(self, config: RunConfig, profile: Profile, start: Start | None = None) -> None:
        self.config, self.profile, self.start = config, profile, start
        self.task = get_task(config.task)
        self.section = profile.for_task(config.task)
        self.label_map = read_label_map(config.label_map, self.task)
        self.out = config.out or Path("runs", profile.name)
        catalogue = catalogue_for(self.out)
        self.datasets = Datasets(self.task, self.section.caps, catalogue, label_map=self.label_map)
        self.catalogue = catalogue
        self.encoder = config.encoder or self.section.encoder
        if start and start.experiment.encoder:
            self.encoder = start.experiment.encoder.name
        self.resegment = self.section.resegment if config.resegment is None else config.resegment
        self.split = "dev" if config.dev_only else "test"
        self.folds = profile.folds
        usual = range(1, self.folds + 1) if self.folds else self.section.seeds or profile.seeds
        self.seeds = list(dict.fromkeys(config.seeds or usual))
        check_seeds(self.seeds)
        self.commit, self.is_edited = project_commit()
        self.scorer = digest_module(type(self.task).__module__)
        #: For each training corpus, every corpus that any of its jobs scores. All of those jobs
        #: then leave the same repeats out of training.
        self._scored: TestsByTrain = {}
        self.masked = masked_corpora(config, self.datasets)
        self.corpora = [c for c in config.corpora or self.section.corpora if c not in self.masked]

    def choose_corpora(self) -> TestsByTrain:
        """Return the test corpora of each training corpus."""
        config = replace(self.config, corpora=(), folds=self.folds)
        matrix = choose_corpora(config, self.corpora, self.catalogue)
        if self.folds and not (self.config.corpora or self.config.test):
            return without_undividable(matrix, self.datasets, self.folds)
        return matrix

    def load(self, parsers: list[ConfiguredParser]) -> list[tuple[ConfiguredParser, TestsByTrain]]:
        """Choose each parser's corpora, and read them."""
        config, crossing = self.config, self.section.cross_domain
        matrix = usual = self.choose_corpora()
        if crossing is not None and not (config.corpora or config.test):
            usual = in_domain_only(matrix)
        chosen = [
            (parser, matrix if parser.source.name in (crossing or ()) else usual)
            for parser in parsers
        ]
        is_crossed = any(corpora is matrix for _, corpora in chosen)
        self._scored = matrix if is_crossed else usual
        load_corpora(self._scored, self.datasets, self.split, self.folds)
        check_shots(config, self.datasets, list(matrix))
        return [
            (parser, corpora if parser.trains else each_test_once(corpora))
            for parser, corpora in chosen
        ]

    def jobs(self, chosen: list[tuple[ConfiguredParser, TestsByTrain]]) -> list[Job]:
        """Return a job for each seed, parser, number of shots and training corpus."""
        version = self._encoder_version([parser for parser, _ in chosen])
        # Jobs are ordered by seed, so that an interrupted run already has a whole table.
        return [
            self._job(parser.trained_on(train), train, tests, seed, shots, version)
            for seed in self.seeds
            for parser, corpora in chosen
            for shots in dict.fromkeys(self.config.shots) or [None]
            if seed == self.seeds[0] or self.folds or self._depends_on_seed(parser, shots)
            for train, tests in corpora.items()
        ]

    def baseline(self, corpora: TestsByTrain) -> list[Job]:
        """Return the baseline's jobs. They take the profile's first seed, so runs share them."""
        if not (name := self.task.baseline):
            return []
        plain, config = copy.copy(self), self.config
        plain.config = RunConfig(
            parsers=[name],
            profile=config.profile,
            dev_only=config.dev_only,
            folds=config.folds,
            label_map=config.label_map,
        )
        plain.start, plain._scored = None, self._scored or corpora
        plain.seeds = self.seeds if self.folds else (self.section.seeds or self.profile.seeds)[:1]
        try:
            [[parser]] = select_parsers(plain.config, {self.task.name: self.section}).values()
        except BenchmarkError as error:
            log.warning("The tables will lack their baseline, %s. %s", name, error)
            return []
        return plain.jobs([(parser, corpora)])

    def _encoder_version(self, parsers: list[ConfiguredParser]) -> EncoderVersion | None:
        if all(parser.uses_encoder is False for parser in parsers):
            return None
        if self.start:
            return self.start.experiment.encoder
        try:
            return encoder_version(self.encoder)
        except BenchmarkError:
            if self.config.encoder or any(parser.uses_encoder for parser in parsers):
                raise
            return None  # an undeclared parser fails only if it does ask for the encoder

    def _experiment(
        self,
        parser: ConfiguredParser,
        train: str,
        seed: int,
        shots: int | None,
        version: EncoderVersion | None,
    ) -> Experiment:
        encoder = None if parser.uses_encoder is False else version
        variant: dict[str, Any] = dict(parser.changed)
        if encoder is not None and self.encoder != self.section.encoder:
            # Folders of different models often share a name, such as "best".
            suffix = f"@{encoder.revision[:8]}" if Path(self.encoder).is_dir() else ""
            variant["encoder"] = encoder.name + suffix
        if self.config.no_speakers:
            variant["no_speakers"] = True
        if _learns(parser) and self.resegment != self.section.resegment:
            variant["resegment"] = self.resegment
        init, few = self.start and self.start.summary(self.catalogue), None
        if init:
            variant["init"] = init.name
        unseen = [(test, self.split) for test in self._scored.get(train, ())]
        left_out = partition_for(self.datasets, seed, None, self.folds, unseen).left_out(train)
        if shots is not None:
            fixed = Partition(self.datasets, unseen)
            usual = {split: fixed.learned(train, split).summary for split in ("train", "dev")}
            variant["shots"], few = shots, Shots(count=shots, **usual)
        return Experiment(
            task=self.task.name,
            profile=ProfileSummary.of(self.profile, self.task.name),
            parser=parser.source.name,
            card=parser.card,
            variant=variant,
            baseline=parser.profile_values,
            settings=parser.settings,
            public_settings=parser.public_settings,
            seed=seed,
            train=train,
            held_out=self.datasets.held_out(train),
            encoder=encoder,
            code=Code(
                digest=parser.code_digest,
                commit=self.commit,
                uncommitted_changes=self.is_edited,
                package=parser.source.package,
            ),
            deterministic=self._is_deterministic(parser, shots),
            trains=parser.trains,
            init=init,
            shots=few,
            unseen=unseen if left_out else [],
            repeats_left_out=left_out,
            pool=self.datasets.pool_summary(train) if self.folds else None,
            inputs=self.datasets.inputs(train),
            label_map=self.label_map,
        )

    def _training_corpus(self, name: str, partition: Partition) -> TrainingCorpus:
        corpus = self.catalogue.get(name)
        return TrainingCorpus(
            name=name,
            licence=corpus.licence,
            citation=corpus.citation,
            train_size=partition.learned(name, "train").summary.size,
            dev_size=partition.learned(name, "dev").summary.size,
        )

    def _job(
        self,
        parser: ConfiguredParser,
        train: str,
        tests: list[str],
        seed: int,
        shots: int | None,
        version: EncoderVersion | None,
    ) -> Job:
        folders = {name: path.resolve() for name, path in self.catalogue.folders.items()}
        experiment = self._experiment(parser, train, seed, shots, version)
        partition = experiment.partition(self.datasets)
        if self.resegment and _learns(parser):
            experiment.resegmented = partition.recut(train, seed).summary
        train_data, dev_data = (partition.learned(train, split) for split in ("train", "dev"))
        evaluations = []
        for test in tests:
            command = repeat_command(self.config, parser, experiment, test, self.catalogue)
            evaluations.append(Evaluation.of(partition, train, test, self.split, command))
        if self.start:
            for evaluation in evaluations:
                self.start.qualify(evaluation, partition, train)
        return Job(
            experiment=experiment,
            source=parser.source,
            train_data=train_data.summary,
            dev_data=dev_data.summary,
            corpora=[self._training_corpus(name, partition) for name in train.split(JOIN)],
            folders=folders,
            evaluations=evaluations,
            scorer=self.scorer,
            encoder_source=self.encoder,
            setting_files={key: path.resolve() for key, path in parser.files.items()},
            no_speakers=self.config.no_speakers,
            import_failure=parser.import_failure,
            uses_gpu=parser.uses_gpu,
            can_estimate=parser.can_estimate,
            secrets=parser.secrets,
            reuse_key=parser.reuse_key,
            details=[train_data.details, dev_data.details],
            precision=self.config.precision,
            init_folder=self.start and self.start.folder.resolve(),
            out=self.out.resolve(),
        )

    def _depends_on_seed(self, parser: ConfiguredParser, shots: int | None) -> bool:
        return parser.trains and not self._is_deterministic(parser, shots)

    def _is_deterministic(self, parser: ConfiguredParser, shots: int | None) -> bool:
        """Whether all seeds give one result. A seed also picks the shots and resegmented copies."""
        if shots is not None:
            return shots == 0  # nothing is trained
        return parser.deterministic and not (self.resegment and _learns(parser))


def _learns(parser: ConfiguredParser) -> bool:
    """Whether resegmented copies could teach the parser. A baseline is the same in every table."""
    return parser.trains and not parser.card.floor
