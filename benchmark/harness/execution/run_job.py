"""Runs one job inside its own process, or estimates there what it would cost."""

import gc
import logging
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from benchmark.context import Progress
from benchmark.files import as_json
from benchmark.harness.execution.parser_calls import ParserCalls
from benchmark.harness.execution.training import ModelTraining
from benchmark.harness.execution.unchanged import unchanged_examples
from benchmark.harness.job import Job, Step
from benchmark.parser import Parser
from benchmark.results.evaluation import Evaluation, store_predictions
from benchmark.results.record import Record, Training
from benchmark.results.rescoring import score_record
from benchmark.results.store import predictions_beside
from benchmark.runtime.child import Channel, collect_garbage_seldom
from benchmark.runtime.process import Supervision, call_in_process

log = logging.getLogger(__name__)


def run_job(job: Any, channel: Channel) -> None:
    """Run a job. This is the entry point of the job's process."""
    planned = Job.model_validate(job)
    collect_garbage_seldom()
    run = JobRun(planned, channel.progress)
    channel.on_stop.append(run.training.save)
    channel.secrets = run.calls.secrets
    try:
        run.run()
    finally:
        channel.on_stop.clear()  # it would keep a plugin's module, and its open files, alive
    if planned.source.is_built_in:  # a plugin may rely on the last collection to close a file
        gc.freeze()


class JobRun:
    """Runs the steps of a job whose results are not on disk yet."""

    def __init__(self, job: Job, progress: Progress) -> None:
        self.calls = ParserCalls(job, progress)
        self.training = ModelTraining(self.calls)
        self.job, self.task, self.partition = job, self.calls.task, self.calls.partition

    def run(self) -> None:
        """Run the missing steps, and write each record as soon as it is complete."""
        job = self.job
        lock = FileLock(job.out / "locks" / f"{job.name}.lock")  # locks other commands out
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self.calls.progress("waiting for another run", 0, 0)
            lock.acquire()
        try:
            steps = [(evaluation, job.step_for(evaluation)) for evaluation in job.evaluations]
            for evaluation, step in steps:
                if step == Step.SCORE:
                    self._rescore(evaluation)
            if pending := [evaluation for evaluation, step in steps if step >= Step.PREDICT]:
                parser, training, dev_scores = self.training.obtain_model()
                for evaluation in pending:
                    self._evaluate(parser, evaluation, training, dev_scores)
        finally:
            lock.release()

    def estimate(self) -> Counter[str]:
        """Return what the parser expects the missing predictions to cost. Nothing is written."""
        job, total = self.job, Counter[str]()
        parser = self.calls.parser_class(**self.job.settings)
        train = self.calls.as_shown(self.partition.learned(job.experiment.train, "train").examples)
        for evaluation in job.evaluations:
            if job.step_for(evaluation) < Step.PREDICT:
                continue
            examples = self.calls.as_shown(self._scored(evaluation))
            parser.context = self.calls.context(self.calls.progress)
            shown = self.task.for_prediction(examples, evaluation.inputs)
            total.update(parser.estimate(train, shown, parser.context))
        return total

    def _evaluate(
        self, parser: Parser, evaluation: Evaluation, training: Training, dev: dict[str, float]
    ) -> None:
        examples = self._scored(evaluation)
        what = f"{evaluation.corpus} {evaluation.split}"
        answers, cost = self.calls.predict(parser, examples, what, evaluation.inputs)
        record = self.job.blank_record(evaluation)
        record.training, record.prediction, record.dev_scores = training, cost, dev
        record.code = self.calls.code()
        content = self.task.format_predictions(examples, answers)
        store_predictions(record, self.job.result_files(evaluation), content)
        self._score(record, evaluation)

    def _rescore(self, evaluation: Evaluation) -> None:
        record = self.job.result_files(evaluation).intact_record()
        assert record is not None, "the step was chosen under the same lock"
        self._scored(evaluation)  # it refuses gold data that was edited since the plan
        record.keys, record.signature = self.job.keys(evaluation), evaluation.signature
        record.unseen_labels, record.leakage = evaluation.unseen_labels, evaluation.leakage
        if self.job.has_model():
            record.dev_scores = self.training.stored_dev_scores()
        self._score(record, evaluation)

    def _score(self, record: Record, evaluation: Evaluation) -> None:
        """Score the stored predictions file, so that anyone can recompute the record exactly."""
        files = self.job.result_files(evaluation)
        predictions = predictions_beside(record, files.record)
        score_record(record, predictions, self.partition).write(files.record)
        files.failure.unlink(missing_ok=True)

    def _scored(self, evaluation: Evaluation) -> list[Any]:
        corpus, split = evaluation.corpus, evaluation.split
        subset = self.partition.scored(corpus, split)
        return unchanged_examples(subset, f"{corpus} {split}", evaluation.data, evaluation.details)


def estimate(job: Job, timeout: float | None = None) -> dict[str, int]:
    """Return a job's estimated cost: empty if its parser has no `estimate` or nothing to do."""
    if not job.can_estimate or job.next_step() < Step.PREDICT:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        supervision = Supervision(timeout=timeout)
        outcome = call_in_process(_estimate, as_json(job), Path(folder, "log"), supervision)
    if outcome.error is not None:
        log.warning("There is no estimate for %s. %s", job.title, outcome.error)
    return dict(outcome.result or {})


def _estimate(job: Any, channel: Channel) -> dict[str, int]:
    run = JobRun(Job.model_validate(job), channel.progress)
    channel.secrets = run.calls.secrets
    return run.estimate()
