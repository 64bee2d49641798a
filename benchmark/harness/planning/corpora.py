"""Which corpora a run trains and tests on, and what the user should know about them."""

import logging
from collections.abc import Sequence

from benchmark.errors import BenchmarkError
from benchmark.harness.config import RunConfig
from benchmark.tasks import JOIN, Catalogue, Datasets, MaskedTextError, registered_corpora
from benchmark.tasks.folds import TooFewGroupsError
from benchmark.tasks.partitions import partition_for
from benchmark.tasks.splits import describe_unseen

#: Maps each training corpus to the corpora that its model is scored on.
TestsByTrain = dict[str, list[str]]

log = logging.getLogger(__name__)


def choose_corpora(
    config: RunConfig, defaults: Sequence[str], catalogue: Catalogue
) -> TestsByTrain:
    """Return the test corpora of each training corpus. Names are checked before any download."""

    def having(split: str, names: Sequence[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if split in catalogue.get(name).splits]

    corpora = list(map(catalogue.one_name, config.corpora or defaults))
    trains = list(map(catalogue.name, config.train)) or having("train", corpora)
    if not (trains or corpora):
        raise BenchmarkError(
            "Neither the profile nor the task names a corpus. Pass --corpus NAME or FOLDER. If the "
            "task is a plugin, check that its corpora.toml was installed with it."
        )
    if not trains:
        raise BenchmarkError(
            f"There is no train file in {' or '.join(corpora)}. To test across domains, say what "
            "to train on, with --train C."
        )
    in_training = [name for train in trains for name in train.split(JOIN)]
    named_tests = list(dict.fromkeys(map(catalogue.one_name, config.test)))
    if config.dev_only:
        if set(named_tests) - set(in_training):
            log.warning("--dev-only scores each training corpus's own dev split; --test is unused.")
        return {train: train.split(JOIN) for train in trains}
    candidates = list(dict.fromkeys([*corpora, *in_training]))
    tests = named_tests or (candidates if config.folds else having("test", candidates))
    if not tests:
        raise BenchmarkError(
            f"There is no test file in {' or '.join(corpora)}. Add one, name another corpus with "
            "--test, or pass --folds 5 or --dev-only."
        )
    return dict.fromkeys(trains, tests)


def in_domain_only(matrix: TestsByTrain) -> TestsByTrain:
    """Keep only each model's training corpora as its tests, if any of them is scored."""
    return {
        train: [test for test in tests if test in train.split(JOIN)] or tests
        for train, tests in matrix.items()
    }


def each_test_once(matrix: TestsByTrain) -> TestsByTrain:
    """Assign each test corpus to one training corpus, for a parser that does not train.

    A test corpus goes with itself if it can, or else with the first training corpus that lists it.
    """
    once: TestsByTrain = {}
    for test in dict.fromkeys(test for tests in matrix.values() for test in tests):
        trains = [train for train, tests in matrix.items() if test in tests]
        once.setdefault(test if test in trains else trains[0], []).append(test)
    return once


def without_undividable(matrix: TestsByTrain, datasets: Datasets, folds: int) -> TestsByTrain:
    """Leave out the profile's corpora that are only scored, and too small for so many folds."""
    trained_on = {name for train in matrix for name in train.split(JOIN)}
    left_out = set()
    for name in sorted({test for tests in matrix.values() for test in tests} - trained_on):
        try:
            datasets.folds(name, folds)
        except TooFewGroupsError:
            log.warning("Skipped: %s is too small for %d folds.", name, folds)
            left_out.add(name)
    return {
        train: [test for test in tests if test not in left_out] for train, tests in matrix.items()
    }


def load_corpora(
    matrix: TestsByTrain, datasets: Datasets, scored_split: str, folds: int | None
) -> None:
    """Read all the data that the jobs need, and warn of flaws in a user's own data."""
    learned = [(n, s) for train in matrix for n in train.split(JOIN) for s in ("train", "dev")]
    scored = [(test, scored_split) for tests in matrix.values() for test in tests]
    for name, split in (*learned, *scored):
        if folds and split != "dev":
            datasets.folds(name, folds)
        else:
            datasets.whole(name, split)
    examples = datasets.task.examples
    for name in datasets.held_out(JOIN.join(sorted({name for name, _ in learned}))):
        size = len(datasets.whole(name, "dev"))
        holds_out_ends = any(datasets.task.held_out_ends(datasets.whole(name, "train")))
        parts = "the ends of " if holds_out_ends else ""
        log.info(
            "%s has no dev file; %s%d of its training %s are held out.", name, parts, size, examples
        )
    for train, tests in matrix.items():
        _warn_of_flaws(datasets, train, tests, scored_split, folds)


def _warn_of_flaws(
    datasets: Datasets, train: str, tests: list[str], split: str, folds: int | None
) -> None:
    unseen = [(test, split) for test in tests]
    seeds = range(1, (folds or 1) + 1)
    partitions = [partition_for(datasets, seed, None, folds, unseen) for seed in seeds]
    if count := max(partition.left_out(train) for partition in partitions):
        log.warning(
            "Left out of training and dev%s: %s of %s's %s, which repeat scored ones or nearly do.",
            *(" in one fold" if folds else "", f"{count:,}", train, datasets.task.examples),
        )
    # With folds, the table says which labels some training lacked.
    for test in (name for name in tests if not (folds or partitions[0].is_audited(train, name))):
        if labels := partitions[0].unseen_labels(train, test, split):
            log.warning("%s → %s: %s", train, test, describe_unseen(labels))


def masked_corpora(config: RunConfig, datasets: Datasets) -> list[str]:
    """Return the corpora that --all skips because their text is masked, as the user names them."""
    if not config.all_parsers or config.train:
        return []
    if not config.corpora:
        corpora = registered_corpora().values()
        return [
            corpus.name for corpus in corpora if corpus.is_masked and datasets.task.covers(corpus)
        ]
    found = []
    for reference in config.corpora:
        corpus = datasets.catalogue.find(reference)
        if corpus.is_masked or (corpus.folder and datasets.task.unmasking_advice):
            try:
                for split in corpus.all_splits:
                    if split != "test" or not (config.dev_only or config.test):
                        datasets.whole(corpus.name, split)
            except MaskedTextError:
                found.append(reference)
    return found
