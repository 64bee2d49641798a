"""A job trains one model and tests it on some splits. Its keys decide what can be reused."""

from enum import IntEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.models.description import read_description
from benchmark.plugins.inputs import changed_inputs
from benchmark.plugins.inspection import ImportFailure
from benchmark.plugins.registry import ParserSource
from benchmark.results.evaluation import Evaluation
from benchmark.results.record import Experiment, Keys, Record, TrainingCorpus
from benchmark.results.store import ResultFiles, Store, safe_name, short_name
from benchmark.tasks import Catalogue, Datasets, get_task
from benchmark.tasks.partitions import Partition
from benchmark.tasks.registry import unless_default
from benchmark.tasks.splits import DataSummary


class Step(IntEnum):
    """The earliest step that has to run; each implies the lower ones."""

    NOTHING = 0
    SCORE = 1
    PREDICT = 2
    TRAIN = 3


class Job(BaseModel):
    """All that a worker process needs, as JSON."""

    experiment: Experiment
    source: ParserSource
    train_data: DataSummary
    dev_data: DataSummary
    corpora: list[TrainingCorpus]
    #: Where the user's own corpora are, by name.
    folders: dict[str, Path] = {}
    evaluations: list[Evaluation]
    scorer: str
    encoder_source: str
    #: Where the files are that `experiment.settings` names by their digests.
    setting_files: dict[str, Path] = {}
    secrets: dict[str, Any] = Field({}, repr=False)
    reuse_key: str = ""
    #: What `Subset.details` gives for train and dev.
    details: list[str | None] = [None, None]
    #: On a cluster, where the plugin's folder is on the user's machine.
    home: Path | None = None
    no_speakers: bool = False
    import_failure: ImportFailure | None = None
    device: str = "cpu"
    uses_gpu: bool = True
    can_estimate: bool = False
    precision: str = "auto"
    #: Where the model of `experiment.init` is.
    init_folder: Path | None = None
    out: Path

    @property
    def title(self) -> str:
        experiment = self.experiment
        task = "".join(f" ({name})" for name in unless_default(experiment.task))
        return f"{self.parser_title}{task} on {experiment.train}, {experiment.seed_title}"

    @property
    def parser_title(self) -> str:
        """The parser's name, with the settings that differ from the profile's."""
        differences = ", ".join(self.experiment.differences)
        suffix = f" ({differences})" if differences else ""
        return self.experiment.parser + suffix

    @property
    def settings(self) -> dict[str, Any]:
        """The settings as the parser gets them."""
        return self.experiment.settings | self.setting_files | self.secrets

    def partition(self) -> Partition:
        """Return the job's examples, which are read from the corpora's files on first use."""
        experiment = self.experiment
        task, caps = get_task(experiment.task), experiment.profile.caps
        datasets = Datasets(task, caps, Catalogue(self.folders), label_map=experiment.label_map)
        return experiment.partition(datasets)

    @property
    def model_key(self) -> str:
        """The cache key of the trained model. It covers dev, which selects the checkpoint."""
        experiment = self.experiment
        return digest_json(
            {
                "task": experiment.task,
                "code": experiment.code.digest,
                "class": self.source.attribute,
                "settings": experiment.settings,
                "encoder": experiment.encoder and experiment.encoder.revision,
                "data": [self.train_data.digest, self.dev_data.digest],
                "seed": experiment.seed,
                **({"no_speakers": True} if self.no_speakers else {}),
                **({"details": self.details} if any(self.details) else {}),
                **({"inputs": experiment.inputs} if experiment.inputs else {}),
                **({"outside": self.reuse_key} if self.reuse_key else {}),
                **({"recut": experiment.resegmented.digest} if experiment.resegmented else {}),
                **({"init": experiment.init.digest} if experiment.init else {}),
            }
        )

    @property
    def name(self) -> str:
        """The name of the job's model, checkpoints, log and lock in the output folder."""
        experiment = self.experiment
        parts = [
            experiment.parser,
            *unless_default(experiment.task),
            short_name(experiment.train),
            f"seed{experiment.seed}",
        ]
        return safe_name("--".join([*parts, self.model_key[:12]]))

    @property
    def model_folder(self) -> Path:
        """The finished model. The folder appears whole or not at all."""
        return self.out / "models" / self.name

    @property
    def work_folder(self) -> Path:
        """The folder in which an unfinished training leaves its state for the next attempt."""
        return self.out / "checkpoints" / self.name

    @property
    def log_file(self) -> Path:
        """The file with whatever the job printed, and its traceback if it failed."""
        return self.out / "logs" / f"{self.name}.log"

    def add_to_log(self, text: str) -> None:
        """Append text to the job's log, about something that happened outside its local process."""
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        with self.log_file.open("ab") as file:
            file.write(text.encode("utf-8", "backslashreplace"))

    def result_files(self, evaluation: Evaluation) -> ResultFiles:
        """Where the evaluation's record and predictions go."""
        return Store(self.out).result_files(self.experiment, evaluation.corpus, evaluation.split)

    def keys(self, evaluation: Evaluation) -> Keys:
        """Return the keys of the model, predictions and scores. Each builds on the one before."""
        data = [
            evaluation.data.digest,
            *filter(None, [evaluation.details, self.experiment.label_map, evaluation.inputs]),
        ]
        predictions = digest_json([self.model_key, *data])
        scores = digest_json([predictions, self.scorer, evaluation.signature])
        return Keys(model=self.model_key, predictions=predictions, scores=scores)

    def step_for(self, evaluation: Evaluation) -> Step:
        """Return the earliest step that the evaluation needs, given what is on disk now."""
        record, keys = self.result_files(evaluation).intact_record(), self.keys(evaluation)
        is_current = record and record.keys.predictions == keys.predictions
        if record and is_current and not changed_inputs(record.code.inputs, self.source):
            return Step.NOTHING if record.keys.scores == keys.scores else Step.SCORE
        return Step.PREDICT if self.has_model() else Step.TRAIN

    def has_model(self) -> bool:
        """Whether the job's model is saved, and the files that its training read are unchanged."""
        try:
            inputs = read_description(self.model_folder).experiment.code.inputs
        except BenchmarkError:
            return self.model_folder.is_dir()  # loading it will say what is wrong
        return not changed_inputs(inputs, self.source)

    def next_step(self) -> Step:
        """Return the earliest step that any of the job's evaluations needs."""
        return max(map(self.step_for, self.evaluations))

    def is_half_trained(self) -> bool:
        """Whether an interrupted training has left a checkpoint to resume from."""
        return self.next_step() == Step.TRAIN and any(self.work_folder.glob("*/*"))

    def blank_record(self, evaluation: Evaluation) -> Record:
        """The evaluation's record, before there is any result."""
        keys = self.keys(evaluation)
        return evaluation.blank_record(self.experiment, self.train_data, self.dev_data, keys)
