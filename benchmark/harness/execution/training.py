"""A job's model: loaded if it is on disk, or else trained and saved. `fit` is called here."""

import json
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.files import write_atomically
from benchmark.harness.execution.parser_calls import ParserCalls
from benchmark.harness.execution.unchanged import (
    check_code,
    check_files,
    check_starting_model,
    unchanged_examples,
)
from benchmark.harness.job import Job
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
from benchmark.plugins.inputs import Inputs, changed_inputs
from benchmark.plugins.registry import can_save
from benchmark.plugins.tracing import ChangedInputError
from benchmark.results.provenance import Stopwatch
from benchmark.results.record import Training
from benchmark.runtime.devices import AUTO
from benchmark.runtime.seeds import seed_globally
from benchmark.secret_settings import without_literals
from benchmark.tasks.splits import DataSummary


class ModelTraining:
    """Loads the job's model, or trains and saves it."""

    def __init__(self, calls: ParserCalls) -> None:
        self.calls = calls
        self.job, self.task, self.partition = calls.job, calls.task, calls.partition
        self._on_stop: Sequence[Callable[[], None]] = ()

    def save(self) -> None:
        """Keep what a training has done so far. The process is about to end."""
        for save in reversed(list(self._on_stop)):
            save()

    def obtain_model(self) -> tuple[Parser, Training, dict[str, float]]:
        """Return the trained parser, the cost of its training, and its scores on dev."""
        job = self.job
        self.calls.trace.check()  # the first use keeps the plugin's files, which are then checked
        check_code(job)
        check_files(job)
        parser_class = self.calls.parser_class
        if not job.has_model():
            try:
                return self._train(parser_class)
            except ChangedInputError:
                shutil.rmtree(job.work_folder, ignore_errors=True)
                raise
        try:
            description = read_description(job.model_folder)
            description.check_files(job.model_folder)
            with self.calls.trace.watching():
                parser = restore_parser(parser_class, job.model_folder, self.job.settings)
            self.calls.earlier_inputs = description.experiment.code.inputs
            if job.precision == AUTO:
                self.calls.precision = description.precision
            return parser, description.training, self.stored_dev_scores()
        except Exception as error:
            raise BenchmarkError(
                f"The saved model in {job.model_folder} cannot be loaded ({error}). "
                "Delete that folder to train it again."
            ) from error

    def _train(self, parser_class: type[Parser]) -> tuple[Parser, Training, dict[str, float]]:
        job = self.job
        corpora = job.experiment.train
        train = self._learned("train", job.train_data, job.details[0])
        dev = self._learned("dev", job.dev_data, job.details[1])
        check_starting_model(job)
        seed_globally(self.job.experiment.seed)
        with self.calls.trace.watching():
            parser = self._new_parser(parser_class, is_zero_shot=not train)
        training = self._fit(parser, train + self._recut(), dev)
        files = {SEEN_FILE: self._seen(train=train, dev=dev)}
        dev_scores = {}
        if dev and job.experiment.trains:
            answers, _ = self.calls.predict(parser, dev, f"{corpora} dev", job.experiment.inputs)
            dev_scores = self.task.score(dev, answers).metrics
            files[DEV_PREDICTIONS_FILE] = self.task.format_predictions(dev, answers)
        if can_save(parser_class) and not job.source.local_class:
            description = Description(
                experiment=job.experiment.model_copy(update={"code": self.calls.code()}),
                training=training,
                corpora=job.corpora,
                labels=list(self.calls.labels),
                dev_scores=dev_scores,
                code_file=job.source.relative_file.as_posix() if job.source.file else None,
                precision=job.precision,
                holds_words=parser.holds_words,
            )
            self._save(parser, description, files)
        shutil.rmtree(job.work_folder)
        return parser, training, dev_scores

    def _learned(self, split: str, data: DataSummary, details: str | None = None) -> list[Any]:
        corpora = self.job.experiment.train
        subset = self.partition.learned(corpora, split)
        return unchanged_examples(subset, f"{corpora} {split}", data, details)

    def _recut(self) -> list[Any]:
        experiment = self.job.experiment
        if experiment.resegmented is None:
            return []
        copies = self.partition.recut(experiment.train, experiment.seed)
        return unchanged_examples(copies, f"{experiment.train} train", experiment.resegmented)

    def _new_parser(self, parser_class: type[Parser], is_zero_shot: bool) -> Parser:
        folder = self.job.init_folder
        if folder and is_zero_shot:
            return restore_parser(parser_class, folder, self.job.settings)
        parser = parser_class(**self.job.settings)
        if folder:
            parser.start_from(folder / PARSER_FOLDER)
        return parser

    def _seen(self, **splits: list[Any]) -> str:
        """Return the content of SEEN_FILE: the fingerprints of the examples, by split."""
        earlier, mark = read_seen(self.job.init_folder), self.task.fingerprint
        marks = {
            key: {*earlier.get(key, ()), *map(mark, examples)} for key, examples in splits.items()
        }
        return json.dumps({split: sorted(seen) for split, seen in marks.items()}) + "\n"

    def _fit(self, parser: Parser, train: list[Any], dev: list[Any]) -> Training:
        attempt, noted_at = Attempt(self.job, self.calls.trace.inputs), 0.0
        self.calls.earlier_inputs = attempt.inputs

        def progress(stage: str, done: float, total: float) -> None:
            nonlocal noted_at
            if time.monotonic() - noted_at > 5:
                noted_at = time.monotonic()
                attempt.note_time()
            self.calls.progress(stage, done, total)

        context = parser.context = self.calls.context(progress)
        context.checkpoints = self.job.work_folder / PARSER_FOLDER
        context.checkpoints.mkdir(parents=True, exist_ok=True)
        progress("training", 0, 0)
        self._on_stop = context.on_stop = [attempt.note_time]
        self.calls.trace.on_input = attempt.note_input
        try:
            with self.calls.trace.watching("fit"):
                if train or not self.job.init_folder:
                    parser.fit(self.calls.as_shown(train), self.calls.as_shown(dev), context)
        finally:
            self._on_stop, self.calls.trace.on_input = [], lambda name, digest: None
            with suppress(OSError):  # it must not hide why the training failed
                attempt.note_time()
        cost = dict(self.calls.cost(attempt.stopwatch, context))
        return Training(**cost, attempts=attempt.number, parameters=parser.parameter_count())

    def _save(self, parser: Parser, description: Description, texts: dict[str, str]) -> None:
        staging = self.job.work_folder / "model"
        shutil.rmtree(staging, ignore_errors=True)
        (staging / PARSER_FOLDER).mkdir(parents=True)
        with self.calls.trace.watching():
            parser.save(staging / PARSER_FOLDER)
        for path in (staging / PARSER_FOLDER).rglob("*.safetensors"):  # safetensors ignores umask
            path.chmod(staging.stat().st_mode & 0o666)
        for path in (staging / PARSER_FOLDER).rglob("*.json") if self.calls.secrets else ():
            path.write_bytes(without_literals(path.read_bytes(), self.calls.secrets))
        if description.code_file:
            files, description.code_folders = self.calls.trace.bundle(self.calls.secrets)
            for place, content in files.items():
                write_atomically(
                    staging / CODE_FOLDER / place, without_literals(content, self.calls.secrets)
                )
        for name, text in texts.items():
            write_atomically(staging / name, text)
        description.write(staging)
        put_in_place(staging, self.job.model_folder, self.job.work_folder / "replaced")

    def stored_dev_scores(self) -> dict[str, float]:
        """Score the dev predictions that were saved with the model."""
        dev = self._learned("dev", self.job.dev_data)
        if not (dev and self.job.experiment.trains):
            return {}
        answers = self.task.read_predictions(self.job.model_folder / DEV_PREDICTIONS_FILE, dev)
        return self.task.score(dev, answers).metrics


class Attempt:
    """One attempt at a training. It continues earlier ones, unless their input files changed."""

    def __init__(self, job: Job, read_so_far: Inputs) -> None:
        self._spent_file = job.work_folder / "spent.json"
        self._journal = job.work_folder / "inputs.jsonl"
        #: The digests of the files that the earlier attempts read.
        self.inputs: dict[str, str | None] = {}
        with suppress(FileNotFoundError):
            lines = self._journal.read_text("utf-8").splitlines(keepends=True)
            self.inputs = dict(json.loads(line) for line in lines if line.endswith("\n"))
        if changed_inputs(self.inputs, job.source):
            shutil.rmtree(job.work_folder)
            self.inputs = {}
        entries = {**self.inputs, **read_so_far}.items()
        write_atomically(self._journal, "".join(f"{json.dumps(entry)}\n" for entry in entries))
        spent: dict[str, Any] = {"attempts": 0, "times": {}}
        with suppress(FileNotFoundError):
            spent = json.loads(self._spent_file.read_bytes())
        self.number: int = spent["attempts"] + 1
        self.stopwatch = Stopwatch(**spent["times"])

    def note_input(self, name: str, digest: str | None) -> None:
        """Record an input file at once, as the process may be killed after its next checkpoint."""
        with self._journal.open("a", encoding="utf-8") as file:
            print(json.dumps([name, digest]), file=file)

    def note_time(self) -> None:
        """Record the time spent so far, so that the next attempt can add to it."""
        spent = {"attempts": self.number, "times": self.stopwatch.read()}
        write_atomically(self._spent_file, json.dumps(spent))
