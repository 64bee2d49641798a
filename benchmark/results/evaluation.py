"""What a record says about its scored split, and how predictions complete the record."""

from typing import Self

from pydantic import BaseModel

from benchmark.files import digest_text_file, write_atomically
from benchmark.results.record import Experiment, Keys, PredictionsFile, Record
from benchmark.results.store import ResultFiles
from benchmark.tasks import get_task, is_in_domain
from benchmark.tasks.partitions import Partition
from benchmark.tasks.splits import DataSummary


class Evaluation(BaseModel):
    """One split to predict and score."""

    corpus: str
    split: str
    data: DataSummary
    signature: str
    in_domain: bool
    folder: str | None = None
    inputs: list[str] = []
    unseen_labels: dict[str, int] = {}
    leakage: tuple[int, int] | None = None
    #: The `Subset.details` of the scored split.
    details: str | None = None
    command: str

    @classmethod
    def of(cls, partition: Partition, train: str, test: str, split: str, command: str) -> Self:
        """The split of the corpus `test`, for a model that was trained on `train`."""
        catalogue, scored = partition.datasets.catalogue, partition.scored(test, split)
        return cls(
            corpus=test,
            split=split,
            data=scored.summary,
            signature=partition.signature(test, split),
            in_domain=is_in_domain(train, test),
            folder=catalogue.reference(test) if test in catalogue.folders else None,
            inputs=partition.datasets.inputs(test),
            unseen_labels=partition.unseen_labels(train, test, split),
            leakage=partition.leakage(train, test, split),
            details=scored.details,
            command=command,
        )

    def blank_record(
        self, experiment: Experiment, train: DataSummary, dev: DataSummary, keys: Keys
    ) -> Record:
        """The record of this evaluation, before there is any result."""
        shared = {key: value for key, value in self if key in Record.model_fields and key != "data"}
        return Record(
            **dict(experiment) | shared,
            test=self.corpus,
            test_folder=self.folder,
            data={"train": train, "dev": dev, "scored": self.data},
            keys=keys,
        )


def store_predictions(record: Record, files: ResultFiles, content: str) -> None:
    """Write a predictions file, and name it in the record."""
    write_atomically(files.predictions, content)
    record.predictions = PredictionsFile(
        file=files.predictions.name,
        sha256=digest_text_file(files.predictions),
        format_version=get_task(record.task).predictions_version,
    )
