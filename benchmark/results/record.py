"""The result record: one per task, parser, settings, training corpus, test corpus and seed."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from benchmark.data.json_text import read_json_values
from benchmark.errors import BenchmarkError
from benchmark.files import as_json, portable, write_atomically
from benchmark.parser import Card
from benchmark.plugins.registry import registered_parsers
from benchmark.profiles import Profile
from benchmark.runtime.pretrained import EncoderVersion
from benchmark.scoring.analysis import Analysis
from benchmark.suggestions import describe_invalid
from benchmark.tasks import get_task
from benchmark.tasks.partitions import Partition, partition_for
from benchmark.tasks.splits import Caps, Datasets, DataSummary

FORMAT_VERSION = 1
_INDENTED_NUMBERS = re.compile(r"\[\n[\d,\s]+\]")

M = TypeVar("M", bound=BaseModel)


class ProfileSummary(BaseModel):
    """The facts about a profile that a table must state."""

    name: str
    encoder: str
    caps: Caps
    note: str = ""
    #: In a cross-validation, the number of folds. An experiment's seed is then its fold.
    folds: int | None = None
    resegment: bool = False

    @property
    def title(self) -> str:
        """The profile as a table's title names it."""
        profile = [] if self.folds and self.name == "folds" else [f"{self.name} profile"]
        return ", ".join([*profile, f"{self.folds} folds"] if self.folds else profile)

    @property
    def label(self) -> str:
        """The profile as an address or a folder's name has it."""
        return f"{self.name}-{self.folds}" if self.folds else self.name

    @classmethod
    def of(cls, profile: Profile, task: str) -> Self:
        """The part of a profile that a task's records repeat."""
        task_profile = profile.for_task(task)
        encoder = portable(task_profile.encoder)
        return cls(
            name=profile.name,
            encoder=encoder,
            caps=task_profile.caps,
            note=profile.note,
            folds=profile.folds,
            resegment=task_profile.resegment,
        )


class Code(BaseModel):
    """The parser's code, and the harness's commit if it is known."""

    digest: str
    commit: str | None = None
    uncommitted_changes: bool = False
    #: For an installed plugin: its package, as NAME==VERSION.
    package: str | None = None
    #: The digest of each file of the user's that the job read; see plugins/inputs.py for the names.
    inputs: dict[str, str | None] = {}


class Cost(BaseModel):
    """What a stage cost, where it ran, and what the parser noted meanwhile."""

    wall_seconds: float
    cpu_seconds: float
    peak_memory_mb: int | None
    hardware: dict[str, Any]
    versions: dict[str, str]
    notes: dict[str, Any] = {}


class Training(Cost):
    """Times are summed over all attempts, if training was interrupted."""

    attempts: int = 1
    parameters: int | None = None


class Keys(BaseModel):
    """Digests of everything that each step depends on; an equal key means reuse."""

    model: str
    predictions: str
    scores: str


class PredictionsFile(BaseModel):
    """The name, digest and format of the predictions file, which lies beside the record."""

    file: str
    sha256: str
    format_version: int


class TrainingCorpus(BaseModel):
    """One corpus that a model learned from, and its terms."""

    name: str
    licence: str
    citation: str
    train_size: int
    dev_size: int


class StartingModel(BaseModel):
    """The saved model that a training started from."""

    #: The digest of its weights and all else that its parser saved.
    digest: str
    train: str
    seed: int
    commit: str | None = None
    #: All the corpora that it learned from, those of its own starting model included.
    corpora: list[TrainingCorpus] = []
    labels: list[str] = []
    #: The names of the `corpora` that could not be compared with the scored data.
    unchecked: list[str] = []

    @property
    def name(self) -> str:
        """The starting model as a row's name refers to it."""
        return f"{self.train}@{self.digest[:8]}"


class Shots(BaseModel):
    """How many examples of each corpus a training got, and the splits that it stands in for."""

    count: int
    train: DataSummary
    dev: DataSummary


class Experiment(BaseModel):
    """The facts that identify a trained model to a reader."""

    task: str
    profile: ProfileSummary
    parser: str
    card: Card = Card()
    #: The settings and options that differ from the profile's.
    variant: dict[str, Any] = {}
    #: The profile's own values of those settings.
    baseline: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    #: The settings whose text may be published; see `public_values`.
    public_settings: list[str] = []
    seed: int
    train: str
    #: The training corpora whose dev split is a part of their training file.
    held_out: list[str] = []
    encoder: EncoderVersion | None = None
    code: Code
    origin: Literal["run", "submitted"] = "run"
    #: Whether every seed would give this result.
    deterministic: bool = False
    #: False if its parser learns nothing, and so has no dev scores.
    trains: bool = True
    init: StartingModel | None = None
    shots: Shots | None = None
    #: In a cross-validation: the pool from which every fold's training examples were drawn.
    pool: DataSummary | None = None
    #: The scored splits of the run that its training data overlapped, as (corpus, split), and how
    #: many training and dev examples were left out for that.
    unseen: list[tuple[str, str]] = []
    repeats_left_out: int = 0
    #: With --resegment: the recut copies that it trained on besides its training examples.
    resegmented: DataSummary | None = None
    #: The extra fields that `predict` gets. A record has those of the corpus that it scores.
    inputs: list[str] = []
    #: New names for the labels in the user's own corpora, and in the answers.
    label_map: dict[str, str] = {}

    def partition(self, datasets: Datasets) -> Partition:
        """The examples of these datasets that the experiment trains, selects and is scored on."""
        shots = self.shots.count if self.shots else None
        return partition_for(datasets, self.seed, shots, self.profile.folds, self.unseen)

    @property
    def seed_title(self) -> str:
        """The seed or fold, which tells this experiment from the others of its row."""
        folds = self.profile.folds
        return f"fold {self.seed} of {folds}" if folds else f"seed {self.seed}"

    @property
    def differences(self) -> list[str]:
        """Each difference from the profile, as KEY=VALUE."""
        return [
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in sorted(self.variant.items())
        ]

    @property
    def is_plugin(self) -> bool:
        """Whether the parser's code is outside the commit that the experiment names."""
        return self.origin == "run" and self.parser not in _built_in_names()

    @property
    def is_variant(self) -> bool:
        """Whether a setting differs from the profile, other than those that name the system."""
        return bool(self.variant.keys() - set(self.card.named_by))


class Record(Experiment):
    """An experiment's result on one split. A failed one has an error and no scores."""

    format_version: int = FORMAT_VERSION
    status: Literal["ok", "failed"] = "ok"
    error: str | None = None
    test: str
    split: str
    in_domain: bool
    #: For a user's own corpus: its folder, as `command` has it.
    test_folder: str | None = None
    #: How often the scored split has each label that training never saw.
    unseen_labels: dict[str, int] = {}
    #: How often the predictions have each label that is neither a known one nor the gold data's.
    unmapped_labels: dict[str, int] | None = None
    #: How many scored examples repeat one that was trained or selected on, and how many nearly do.
    leakage: tuple[int, int] | None = None
    #: What reading another system's output had to leave out: "dropped_links" and "unanswered".
    omissions: dict[str, int] = {}
    #: For a sweep's result, the number of settings that were compared on dev.
    settings_tried: int | None = None
    #: True if it was published where its gold data was not at hand.
    unchecked: bool = False
    #: The summaries of the "train", "dev" and "scored" data.
    data: dict[str, DataSummary]
    signature: str
    scores: dict[str, float] = {}
    counts: dict[str, Any] = {}
    ceiling: dict[str, float] = {}
    #: The scores on the training corpus's dev split.
    dev_scores: dict[str, float] = {}
    training: Training | None = None
    prediction: Cost | None = None
    predictions: PredictionsFile | None = None
    keys: Keys
    command: str
    analysis: Analysis | None = None
    #: The file that it was read from. It is never stored.
    location: Path | None = Field(None, exclude=True)
    #: In a copy for pages: the `differences` before any was withheld, to find its row by.
    own_differences: list[str] = Field([], exclude=True)

    @model_validator(mode="after")
    def _counts_every_example(self) -> Self:
        if missing := {"train", "dev", "scored"} - self.data.keys():
            raise ValueError(f"data lacks {', '.join(sorted(missing))}")
        tallies = (
            (self.analysis.by_example | self.analysis.other_scorers).values()
            if self.analysis
            else ()
        )
        sizes = [
            len(column) for metric_tallies in tallies for column in metric_tallies.columns.values()
        ]
        sizes += [len(self.analysis.groups)] if self.analysis and self.analysis.groups else []
        parts = (self.analysis and self.analysis.parts) or [1] * self.data["scored"].size
        if len(parts) != self.data["scored"].size or any(size != sum(parts) for size in sizes):
            raise ValueError("the analysis and the scored data differ in size")
        return self

    @property
    def is_baseline(self) -> bool:
        """Whether the record is of the task's baseline, which joins every table of the task."""
        return self.parser == get_task(self.task).baseline and not self.variant

    @property
    def is_on_test_split(self) -> bool:
        """Whether the record is scored on the data that papers use, and not on dev or a fold."""
        return self.split == "test" and not self.profile.folds

    @property
    def table_data(self) -> tuple[DataSummary, ...]:
        """The training data of the record's table. A few shots or a fold get a part of it."""
        if self.shots:
            return self.shots.train, self.shots.dev
        if self.pool:
            return (self.pool,)
        return self.data["train"], self.data["dev"]

    def write(self, path: Path) -> None:
        """Store the record atomically."""
        text = json.dumps(as_json(self), indent=1, ensure_ascii=False)
        compact = _INDENTED_NUMBERS.sub(lambda numbers: "".join(numbers[0].split()), text)
        write_atomically(path, compact + "\n")


@cache
def _built_in_names() -> set[str]:
    return {source.name for source in registered_parsers() if source.is_built_in}


def read_record(path: Path) -> Record:
    """Read a record of this or any earlier format version."""
    cure = "Restore it, or delete it and repeat the run."
    record = read_versioned(path, Record, "record", FORMAT_VERSION, cure)
    return record.model_copy(update={"location": path})


def read_versioned(path: Path, shape: type[M], kind: str, newest: int, cure: str) -> M:
    """Read a JSON file whose `format_version` is at most `newest`."""
    content = read_json_values(path)[0]
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > newest:
        raise NewerFormatError(
            f"{path} has {kind} format {version}, newer than this release reads. "
            "Upgrade discourse-bench."
        )
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        fault = describe_invalid(error)
        raise BenchmarkError(f"{path} is not a valid {kind} ({fault}). {cure}") from error


class NewerFormatError(BenchmarkError):
    """A later release wrote the file, so it must be neither read nor overwritten."""
