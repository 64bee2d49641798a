"""One job, as its own process runs it: train, predict, score. `fit` is called here."""

import gc
import json
import shutil
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from benchmark.context import Context, Progress
from benchmark.data.corpora.download import cache_folder
from benchmark.errors import BenchmarkError
from benchmark.files import write_atomically
from benchmark.harness.execution.attempts import Attempt
from benchmark.harness.execution.unchanged import (
    check_code,
    check_files,
    check_starting_model,
    unchanged_examples,
)
from benchmark.harness.job import Job, Step
from benchmark.models.description import (
    CODE_FOLDER,
    DEV_PREDICTIONS_FILE,
    PARSER_FOLDER,
    SEEN_FILE,
    Description,
    read_description,
    read_seen,
)
from benchmark.models.model import restore_parser
from benchmark.models.replacing import put_in_place
from benchmark.parser import Parser
from benchmark.plugins.registry import can_save
from benchmark.plugins.tracing import ChangedInputError, Trace
from benchmark.results.evaluation import Evaluation, store_predictions
from benchmark.results.provenance import Stopwatch
from benchmark.results.record import Code, Cost, Record, Training
from benchmark.results.rescoring import score_record
from benchmark.results.store import predictions_beside
from benchmark.runtime.child import Channel
from benchmark.runtime.devices import AUTO
from benchmark.runtime.pretrained import encoder_folder, encoder_version
from benchmark.runtime.seeds import seed_globally
from benchmark.secret_settings import secret_values, without_literals, without_secrets
from benchmark.tasks import Catalogue, Datasets, get_task

_FULL_COLLECTION_INTERVAL = 1000


def run_job(job: Any, channel: Channel) -> None:
    """The function of a job's process."""
    planned = Job.model_validate(job)
    # Searching the libraries' objects for garbage costs seconds, as they are imported and at exit.
    gc.set_threshold(*gc.get_threshold()[:2], _FULL_COLLECTION_INTERVAL)
    run = JobRun(planned, channel.progress)
    channel.on_stop.append(run.save)
    channel.secrets = run.secrets
    try:
        run.run()
    finally:
        channel.on_stop.clear()  # it would keep a plugin's module, and its open files, alive
    if planned.source.is_built_in:  # a plugin may leave a file for that last search to close
        gc.freeze()


class JobRun:
    """Does whatever of a job is not on disk yet."""

    def __init__(self, job: Job, progress: Progress) -> None:
        self.job, self.progress = job, progress
        self.task = get_task(job.experiment.task)
        own, catalogue = job.experiment, Catalogue(job.folders)
        self.datasets = Datasets(self.task, own.profile.caps, catalogue, label_map=own.label_map)
        self._learned = self.datasets.few(own.shots.count if own.shots else None, own.seed)
        self._precision: str | None = job.precision
        self._on_stop: list[Callable[[], None]] = []
        #: What earlier processes read for the model or checkpoint that this one takes over.
        self._inputs: dict[str, str | None] = {}
        self.secrets = secret_values(job.secrets)

    def save(self) -> None:
        """Keep what a training has done so far. The process is about to end."""
        for save in reversed(list(self._on_stop)):
            save()

    def run(self) -> None:
        """Each record is written as soon as it is complete."""
        job = self.job
        lock = FileLock(job.out / "locks" / f"{job.name}.lock")  # against a second command
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self.progress("waiting for another run", 0, 0)
            lock.acquire()
        try:
            steps = [(evaluation, job.step_for(evaluation)) for evaluation in job.evaluations]
            for evaluation in (one for one, step in steps if step == Step.SCORE):
                self._rescore(evaluation)
            if pending := [evaluation for evaluation, step in steps if step >= Step.PREDICT]:
                parser, training, dev_scores = self._obtain_model()
                for evaluation in pending:
                    self._evaluate(parser, evaluation, training, dev_scores)
        finally:
            lock.release()

    def estimate(self) -> Counter[str]:
        """What its parser expects the missing predictions to cost. Nothing is written."""
        job, total = self.job, Counter[str]()
        parser = self.parser_class(**self.job.settings)
        train = self._as_shown(self._learned.examples(job.experiment.train, "train"))
        for one in (one for one in job.evaluations if job.step_for(one) >= Step.PREDICT):
            examples = self._as_shown(self.datasets.examples(one.corpus, one.split))
            parser.context = self._context(self.progress)
            shown = list(map(self.task.hide_gold, examples))
            total.update(parser.estimate(train, shown, parser.context))
        return total

    @cached_property
    def trace(self) -> Trace:
        """The job's own files, and those that its key covers, are no inputs."""
        job = self.job
        own = [job.out / name for name in ("models", "checkpoints", "records", "logs", "locks")]
        own += filter(None, [job.init_folder, *job.setting_files.values()])
        return Trace(job.source, own, job.home)

    @cached_property
    def parser_class(self) -> type[Parser]:
        """Imported only if there is something to train or predict."""
        with self.trace.watching():
            parser_class = self.job.source.load()
        settings = parser_class.resolve_settings(self.job.settings)
        self.secrets += secret_values(settings)
        for path in _paths_in(settings.model_dump()):
            self.trace.add(path)
        return parser_class

    def _code(self) -> Code:
        """With all that the model's training, and this process so far, have read."""
        inputs = self._inputs | self.trace.inputs
        return self.job.experiment.code.model_copy(update={"inputs": inputs})

    def _obtain_model(self) -> tuple[Parser, Training, dict[str, float]]:
        job = self.job
        self.trace.check()  # the first use keeps the plugin's files, which are then checked
        check_code(job)
        check_files(job)
        parser_class = self.parser_class
        if not job.has_model():
            try:
                return self._train(parser_class)
            except ChangedInputError:
                shutil.rmtree(job.work_folder, ignore_errors=True)
                raise
        try:
            description = read_description(job.model_folder)
            description.check_files(job.model_folder)
            with self.trace.watching():
                parser = restore_parser(parser_class, job.model_folder, self.job.settings)
            self._inputs = description.experiment.code.inputs
            if job.precision == AUTO:
                self._precision = description.precision
            return parser, description.training, self._stored_dev_scores()
        except Exception as error:
            raise BenchmarkError(
                f"The saved model in {job.model_folder} cannot be loaded ({error}). "
                "Delete that folder to train it again."
            ) from error

    def _train(self, parser_class: type[Parser]) -> tuple[Parser, Training, dict[str, float]]:
        job = self.job
        corpora, learned = job.experiment.train, self._learned
        train = unchanged_examples(learned, corpora, "train", job.train_data, job.details[0])
        dev = unchanged_examples(learned, corpora, "dev", job.dev_data, job.details[1])
        check_starting_model(job)
        seed_globally(self.job.experiment.seed)
        with self.trace.watching():
            parser = self._new_parser(parser_class, is_zero_shot=not train)
        training = self._fit(parser, train, dev)
        files = {SEEN_FILE: self._seen(train=train, dev=dev)}
        dev_scores = {}
        if dev and job.experiment.trains:
            answers, _ = self._predict(parser, dev, f"{corpora} dev")
            dev_scores = self.task.score(dev, answers).metrics
            files[DEV_PREDICTIONS_FILE] = self.task.format_predictions(dev, answers)
        if can_save(parser_class) and not job.source.local_class:
            description = Description(
                experiment=job.experiment.model_copy(update={"code": self._code()}),
                training=training,
                corpora=job.corpora,
                labels=list(self._labels),
                dev_scores=dev_scores,
                code_file=job.source.relative_file.as_posix() if job.source.file else None,
                precision=job.precision,
            )
            self._save(parser, description, files)
        shutil.rmtree(job.work_folder)
        return parser, training, dev_scores

    def _new_parser(self, parser_class: type[Parser], is_zero_shot: bool) -> Parser:
        folder = self.job.init_folder
        if folder and is_zero_shot:
            return restore_parser(parser_class, folder, self.job.settings)
        parser = parser_class(**self.job.settings)
        if folder:
            parser.start_from(folder / PARSER_FOLDER)
        return parser

    def _seen(self, **splits: list[Any]) -> str:
        """The content of SEEN_FILE."""
        earlier, mark = read_seen(self.job.init_folder), self.task.fingerprint
        marks = {key: {*earlier.get(key, ()), *map(mark, own)} for key, own in splits.items()}
        return json.dumps({split: sorted(own) for split, own in marks.items()}) + "\n"

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        """Those of the training data, and of the starting model."""
        own = self.job.experiment
        labels = self.task.labels(self._learned.examples(own.train, "train"))
        return tuple(sorted({*labels, *(own.init.labels if own.init else ())}))

    def _fit(self, parser: Parser, train: list[Any], dev: list[Any]) -> Training:
        attempt, noted_at = Attempt(self.job, self.trace.inputs), 0.0
        self._inputs = attempt.inputs

        def progress(stage: str, done: float, total: float) -> None:
            nonlocal noted_at
            if time.monotonic() - noted_at > 5:
                noted_at = time.monotonic()
                attempt.note_time()
            self.progress(stage, done, total)

        context = parser.context = self._context(progress)
        context.checkpoints = self.job.work_folder / PARSER_FOLDER
        context.checkpoints.mkdir(parents=True, exist_ok=True)
        progress("training", 0, 0)
        self._on_stop = context.on_stop = [attempt.note_time]
        self.trace.on_input = attempt.note_input
        try:
            with self.trace.watching("fit"):
                if train or not self.job.init_folder:
                    parser.fit(self._as_shown(train), self._as_shown(dev), context)
        finally:
            self._on_stop, self.trace.on_input = [], lambda name, digest: None
            with suppress(OSError):  # it must not hide why the training failed
                attempt.note_time()
        cost = dict(self._cost(attempt.stopwatch, context))
        return Training(**cost, attempts=attempt.number, parameters=parser.parameter_count())

    def _save(self, parser: Parser, description: Description, texts: dict[str, str]) -> None:
        staging = self.job.work_folder / "model"
        shutil.rmtree(staging, ignore_errors=True)
        (staging / PARSER_FOLDER).mkdir(parents=True)
        with self.trace.watching():
            parser.save(staging / PARSER_FOLDER)
        for path in (staging / PARSER_FOLDER).rglob("*.safetensors"):  # it ignores the umask
            path.chmod(staging.stat().st_mode & 0o666)
        for path in (staging / PARSER_FOLDER).rglob("*.json") if self.secrets else ():
            path.write_bytes(without_literals(path.read_bytes(), self.secrets))
        if description.code_file:
            files, description.code_folders = self.trace.bundle(self.secrets)
            for place, content in files.items():
                write_atomically(
                    staging / CODE_FOLDER / place, without_literals(content, self.secrets)
                )
        for name, text in texts.items():
            write_atomically(staging / name, text)
        description.write(staging)
        put_in_place(staging, self.job.model_folder, self.job.work_folder / "replaced")

    def _stored_dev_scores(self) -> dict[str, float]:
        dev = unchanged_examples(self._learned, self.job.experiment.train, "dev", self.job.dev_data)
        if not (dev and self.job.experiment.trains):
            return {}
        answers = self.task.read_predictions(self.job.model_folder / DEV_PREDICTIONS_FILE, dev)
        return self.task.score(dev, answers).metrics

    def _evaluate(
        self, parser: Parser, evaluation: Evaluation, training: Training, dev: dict[str, float]
    ) -> None:
        corpus, split = evaluation.corpus, evaluation.split
        examples = unchanged_examples(
            self.datasets, corpus, split, evaluation.data, evaluation.details
        )
        answers, cost = self._predict(parser, examples, f"{corpus} {split}")
        record = self.job.blank_record(evaluation)
        record.training, record.prediction, record.dev_scores = training, cost, dev
        record.code = self._code()
        content = self.task.format_predictions(examples, answers)
        store_predictions(record, self.job.result_files(evaluation), content)
        self._score(record, evaluation)

    def _rescore(self, evaluation: Evaluation) -> None:
        record = self.job.result_files(evaluation).intact_record()
        assert record is not None, "the step was chosen under the same lock"
        record.keys, record.signature = self.job.keys(evaluation), evaluation.signature
        record.unseen_labels, record.leakage = evaluation.unseen_labels, evaluation.leakage
        if self.job.has_model():
            record.dev_scores = self._stored_dev_scores()
        self._score(record, evaluation)

    def _score(self, record: Record, evaluation: Evaluation) -> None:
        """From the file, so that the record is exactly what anyone can recompute."""
        files = self.job.result_files(evaluation)
        examples = unchanged_examples(
            self.datasets, evaluation.corpus, evaluation.split, evaluation.data
        )
        score_record(record, predictions_beside(record, files.record), examples).write(files.record)
        files.failure.unlink(missing_ok=True)

    def _predict(self, parser: Parser, examples: list[Any], what: str) -> tuple[list[Any], Cost]:
        context = parser.context = self._context(
            lambda stage, done, total: self.progress(f"{stage} {what}", done, total)
        )
        context.progress("predicting", 0, 0)
        # A reloaded model must draw the same numbers as one that has just been trained.
        seed_globally(self.job.experiment.seed)
        stopwatch = Stopwatch()
        shown = [self.task.hide_gold(one) for one in self._as_shown(examples)]
        with self.trace.watching():  # the answer may be a generator
            answers = self.task.validate(examples, parser.predict(shown))
        cost = self._cost(stopwatch, context)
        # A label that it has learned is already one of ours.
        renamed = self.job.experiment.label_map.items()
        if foreign := {old: new for old, new in renamed if old not in self._labels}:
            answers = [self.task.relabel_answer(answer, foreign) for answer in answers]
        check_files(self.job)
        self.trace.check()
        return answers, cost

    def _cost(self, stopwatch: Stopwatch, context: Context) -> Cost:
        cost = stopwatch.cost(self.job.device, context.notes, context.precision_used)
        cost.notes = without_secrets(cost.notes, self.secrets)
        return cost

    def _as_shown(self, examples: list[Any]) -> list[Any]:
        """A list of the parser's own, without speakers if the run hides them."""
        return list(map(self.task.hide_speakers, examples) if self.job.no_speakers else examples)

    def _context(self, progress: Progress) -> Context:
        job = self.job

        def locate_encoder() -> str:
            with self.trace.watching(None):
                version = job.experiment.encoder or encoder_version(job.encoder_source)
                folder = encoder_folder(job.encoder_source, version.revision)
            self.trace.ignore(Path(folder))
            return folder

        context = Context(
            seed=job.experiment.seed,
            device=job.device,
            labels=self._labels,
            progress=progress,
            score=self.task.selection_score,
            task=self.task.name,
            precision=self._precision,
            cache=cache_folder(),
        )
        if self.parser_class.uses_encoder is not False:
            context.locate_encoder = locate_encoder
        return context


def _paths_in(value: Any) -> list[Path]:
    """Wherever they are in a setting: alone, or in a list, a dict or a model."""
    if isinstance(value, (dict, list, tuple, set, frozenset)):
        parts = value.values() if isinstance(value, dict) else value
        return [path for part in parts for path in _paths_in(part)]
    return [value.expanduser()] if isinstance(value, Path) else []
