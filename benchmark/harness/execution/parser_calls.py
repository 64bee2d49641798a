"""How a job calls its parser: the context, the examples, and the tracing of files it reads."""

from functools import cached_property
from pathlib import Path
from typing import Any

from benchmark.context import Context, Progress
from benchmark.data.corpora.download import cache_folder
from benchmark.harness.execution.unchanged import check_files
from benchmark.harness.job import Job
from benchmark.parser import Parser
from benchmark.plugins.tracing import Trace
from benchmark.results.provenance import Stopwatch
from benchmark.results.record import Code, Cost
from benchmark.runtime.pretrained import encoder_folder, encoder_version
from benchmark.runtime.seeds import seed_globally
from benchmark.secret_settings import secret_values, without_secrets
from benchmark.tasks import get_task
from benchmark.tasks.labels import model_labels

#: The identities of the examples, which the partition keeps alive, and the extra fields shown.
_Request = tuple[list[int], list[str]]
_Result = tuple[list[Any], Cost]


class ParserCalls:
    """The calls to a parser that training and evaluation share."""

    def __init__(self, job: Job, progress: Progress) -> None:
        self.job, self.progress = job, progress
        self.task = get_task(job.experiment.task)
        self.partition = job.partition()
        self.precision: str | None = job.precision
        #: The files that earlier processes read for the model or checkpoint that this one loads.
        self.earlier_inputs: dict[str, str | None] = {}
        self.secrets = secret_values(job.secrets)
        #: The last call of `predict`, and its result. A job may score the dev split twice.
        self._last: tuple[_Request, _Result] | None = None

    @cached_property
    def trace(self) -> Trace:
        """Traces the files that the parser reads, except the job's own and those in its key."""
        job = self.job
        ignored = [job.out / name for name in ("models", "checkpoints", "records", "logs", "locks")]
        ignored += filter(None, [job.init_folder, *job.setting_files.values()])
        return Trace(job.source, ignored, job.home)

    @cached_property
    def parser_class(self) -> type[Parser]:
        """The parser's class, which is imported only if there is something to train or predict."""
        with self.trace.watching():
            parser_class = self.job.source.load()
        settings = parser_class.resolve_settings(self.job.settings)
        self.secrets += secret_values(settings)
        for path in _paths_in(settings.model_dump()):
            self.trace.add(path)
        return parser_class

    def code(self) -> Code:
        """Return the code's record, with every file that training and this process have read."""
        inputs = self.earlier_inputs | self.trace.inputs
        return self.job.experiment.code.model_copy(update={"inputs": inputs})

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The labels that the parser may answer with."""
        experiment = self.job.experiment
        counts = self.task.label_counts(self.partition.learned(experiment.train, "train").examples)
        return model_labels(counts, experiment.init.labels if experiment.init else [])

    def predict(self, parser: Parser, examples: list[Any], what: str, inputs: list[str]) -> _Result:
        """Return the checked answers and their cost. `what` names the data in the progress."""
        request = (list(map(id, examples)), inputs)
        if self._last is None or self._last[0] != request:
            self._last = request, self._predict(parser, examples, what, inputs)
        return self._last[1]

    def _predict(
        self, parser: Parser, examples: list[Any], what: str, inputs: list[str]
    ) -> _Result:
        context = parser.context = self.context(
            lambda stage, done, total: self.progress(f"{stage} {what}", done, total)
        )
        context.progress("predicting", 0, 0)
        # A reloaded model must draw the same numbers as one that has just been trained.
        seed_globally(self.job.experiment.seed)
        stopwatch = Stopwatch()
        shown = self.task.for_prediction(self.as_shown(examples), inputs)
        with self.trace.watching():  # the answer may be a generator
            answers = self.task.validate(examples, parser.predict(shown))
        cost = self.cost(stopwatch, context)
        # A label that the model has learned is already one of ours, and is not renamed.
        renamed = self.job.experiment.label_map.items()
        if foreign := {old: new for old, new in renamed if old not in self.labels}:
            answers = [self.task.relabel_answer(answer, foreign) for answer in answers]
        check_files(self.job)
        self.trace.check()
        return answers, cost

    def cost(self, stopwatch: Stopwatch, context: Context) -> Cost:
        """Return the time, the memory and the notes of a call, without any secret."""
        cost = stopwatch.cost(self.job.device, context.notes, context.precision_used)
        cost.notes = without_secrets(cost.notes, self.secrets)
        return cost

    def as_shown(self, examples: list[Any]) -> list[Any]:
        """Return a new list of the examples for the parser, without speakers if they are hidden."""
        return list(map(self.task.hide_speakers, examples) if self.job.no_speakers else examples)

    def context(self, progress: Progress) -> Context:
        """Return a new context for a call to the parser."""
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
            labels=self.labels,
            progress=progress,
            score=self.task.selection_score,
            task=self.task.name,
            precision=self.precision,
            cache=cache_folder(),
        )
        if self.parser_class.uses_encoder is not False:
            context.locate_encoder = locate_encoder
        return context


def _paths_in(value: Any) -> list[Path]:
    """Return every path in a setting, whether alone or inside a list, a dict or a model."""
    if isinstance(value, (dict, list, tuple, set, frozenset)):
        parts = value.values() if isinstance(value, dict) else value
        return [path for part in parts for path in _paths_in(part)]
    return [value.expanduser()] if isinstance(value, Path) else []
