"""What `--init` and `--shots` add to a plan: the starting model, and what it has seen."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmark.data.corpora.download import CorpusUnavailableError
from benchmark.errors import BenchmarkError
from benchmark.harness.config import RunConfig
from benchmark.models.description import digest_parser_files, read_description, read_seen
from benchmark.results.evaluation import Evaluation
from benchmark.results.record import StartingModel
from benchmark.tasks import JOIN, Catalogue, Datasets, Task, is_in_domain, registered_corpora
from benchmark.tasks.labels import model_labels
from benchmark.tasks.partitions import Fold, Partition

#: A stored setting shows a file as its name and digest, which cannot be given back to a parser.
_STAND_IN = re.compile(r'@[0-9a-f]{12}"$')

log = logging.getLogger(__name__)


class Start:
    """The saved model that `--init` starts from."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.description = folder, read_description(folder)
        self.description.check_files(folder)
        self.experiment, self._seen = self.description.experiment, read_seen(folder)
        self._digest = digest_parser_files(folder)

    @property
    def settings(self) -> dict[str, Any]:
        """The model's settings, which fit its network and encoder. They replace the profile's."""
        stored = self.experiment.settings.items()
        return {key: value for key, value in stored if not _STAND_IN.search(json.dumps(value))}

    def check_request(self, config: RunConfig, names: Sequence[str]) -> None:
        """Refuse a run that asks for another parser, task or encoder than the model has."""
        experiment, encoder = self.experiment, self.experiment.encoder
        if set(names) != {experiment.parser} or config.task != experiment.task:
            raise BenchmarkError(
                f"{self.folder} is a model of {experiment.parser} for the task {experiment.task}. "
                "With --init, run that parser alone, on that task."
            )
        if config.encoder and config.encoder != (encoder and encoder.name):
            raise BenchmarkError(f"{self.folder} brings its own encoder. Leave out --encoder.")

    def summary(self, catalogue: Catalogue) -> StartingModel:
        """Return what records and cards say about the starting model."""
        experiment, corpora = self.experiment, self.description.all_corpora
        unknown = [corpus.name for corpus in corpora if not _is_at_hand(corpus.name, catalogue)]
        inherited = experiment.init.unchecked if experiment.init else []
        return StartingModel(
            digest=self._digest,
            train=experiment.train,
            seed=experiment.seed,
            commit=experiment.code.commit,
            corpora=corpora,
            labels=self.description.labels,
            unchecked=inherited if self._seen else unknown,
        )

    def qualify(self, evaluation: Evaluation, partition: Partition, train: str) -> None:
        """Count the model's labels as seen, and its corpora in the check for leakage."""
        counts_in_training = partition.task.label_counts(partition.learned(train, "train").examples)
        known = model_labels(counts_in_training, self.description.labels)
        unseen = evaluation.unseen_labels.items()
        evaluation.unseen_labels = {label: count for label, count in unseen if label not in known}
        earlier = [corpus.name for corpus in self.description.all_corpora]
        # A fold is drawn from the training split too, so no audit covers it.
        is_fold, corpora = isinstance(partition, Fold), {*earlier, *train.split(JOIN)}
        if not is_fold and registered_corpora().keys() >= {*corpora, evaluation.corpus}:
            return
        if is_fold and any(is_in_domain(name, evaluation.corpus) for name in earlier):
            raise BenchmarkError(
                f"{self.folder} has learned from {evaluation.corpus}, whose folds hold its "
                "training split. Score other corpora with --test, or use the fixed splits."
            )
        task = partition.task
        splits = [split for split in ("train", "dev") if split != evaluation.split]
        seen = [example for split in splits for example in partition.learned(train, split).examples]
        marks = {mark for split in splits for mark in self._seen.get(split, ())}
        # Fingerprints find exact repeats. Load a corpus only without them, or to find near repeats.
        if not marks or type(task).overlap is not Task.overlap:
            for name in earlier:
                seen += _seen_examples(name, partition, splits, marks)
        # For a user's corpus that is not in this run, only the fingerprints are known.
        scored = partition.scored(evaluation.corpus, evaluation.split).examples
        others = [example for example in scored if task.fingerprint(example) not in marks]
        same, near = task.overlap(seen, others)
        counts = (same + len(scored) - len(others), near)
        if any(counts) and counts != evaluation.leakage:
            log.warning(
                "With the data of %s, %d %s of %s %s repeat one that the model has seen, and %d "
                "nearly do. That inflates scores.",
                *(self.folder, counts[0], task.examples, evaluation.corpus, evaluation.split, near),
            )
        evaluation.leakage = counts if any(counts) else None


def check_shots(config: RunConfig, datasets: Datasets, trains: Sequence[str]) -> None:
    """Refuse a number of shots that is too small, or that a training corpus cannot supply."""
    if not config.shots:
        return
    if min(config.shots) < (0 if config.init else 1):
        raise BenchmarkError("--shots takes a number from 1, or 0 to score the model of --init.")
    for name in (name for train in trains for name in train.split(JOIN)):
        if (size := len(datasets.whole(name, "train"))) < max(config.shots):
            raise BenchmarkError(
                f"{name} has only {size:,} {datasets.task.examples} to train on. Lower --shots."
            )


def _seen_examples(
    name: str, partition: Partition, splits: list[str], marks: set[str]
) -> list[Any]:
    """Return a corpus's examples whose fingerprints are in `marks`, or all if there are none."""
    task, datasets = partition.task, partition.datasets
    if not _is_at_hand(name, datasets.catalogue):
        return []
    corpus = datasets.catalogue.get(name)
    if not task.covers(corpus):
        return []
    splits = [split for split in splits if split in corpus.all_splits]
    try:
        examples = [example for split in splits for example in datasets.whole(name, split)]
    except CorpusUnavailableError:
        if not marks:
            raise
        log.warning("%s is not at hand, so only exact repeats of it are found.", name)
        return []
    return [example for example in examples if not marks or task.fingerprint(example) in marks]


def _is_at_hand(name: str, catalogue: Catalogue) -> bool:
    return name in registered_corpora() or name in catalogue.folders
