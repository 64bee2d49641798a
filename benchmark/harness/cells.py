"""Which corpora a run trains and tests on, and what the user should know about them."""

import logging
from collections.abc import Sequence

from benchmark.data.catalogue import JOIN, Catalogue
from benchmark.errors import BenchmarkError
from benchmark.harness.datasets import Datasets
from benchmark.harness.request import RunRequest

#: The corpora to score, by what is trained on.
Cells = dict[str, list[str]]

log = logging.getLogger(__name__)


def choose_cells(request: RunRequest, defaults: Sequence[str], catalogue: Catalogue) -> Cells:
    """Every name is checked here, before the first download."""

    def having(split: str, names: Sequence[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if split in catalogue.get(name).splits]

    corpora = list(map(catalogue.one_name, request.corpora or defaults))
    trains = list(map(catalogue.name, request.train)) or having("train", corpora)
    if not trains:
        raise BenchmarkError(
            f"There is no train file in {' or '.join(corpora)}. To test on it across domains, "
            "say what to train on, with --train C."
        )
    in_training = [name for train in trains for name in train.split(JOIN)]
    named_tests = list(dict.fromkeys(map(catalogue.one_name, request.test)))
    if request.dev_only:
        if set(named_tests) - set(in_training):
            log.warning("--dev-only scores each training corpus's own dev split; --test is unused.")
        return {train: train.split(JOIN) for train in trains}
    tests = named_tests or having("test", [*corpora, *in_training])
    if not tests:
        raise BenchmarkError(
            f"There is no test file in {' or '.join(corpora)}. Add one, name another corpus with "
            "--test, or pass --dev-only."
        )
    return dict.fromkeys(trains, tests)


def in_domain_cells(cells: Cells) -> Cells:
    """Each model's own corpora alone, if any of them is scored."""
    return {
        train: [test for test in tests if test in train.split(JOIN)] or tests
        for train, tests in cells.items()
    }


def load_cells(cells: Cells, datasets: Datasets, scored_split: str) -> None:
    """Read all that the jobs need, and say what is amiss with a user's own data."""
    learned = [
        (n, split) for train in cells for n in train.split(JOIN) for split in ("train", "dev")
    ]
    scored = [(test, scored_split) for tests in cells.values() for test in tests]
    for name, split in (*learned, *scored):
        datasets.whole(name, split)
    own, examples = datasets.catalogue.folders.keys(), datasets.task.examples
    for name in datasets.held_out(JOIN.join(sorted({name for name, _ in learned}))):
        size = len(datasets.whole(name, "dev"))
        log.info("%s has no dev file; %d of its training %s are held out.", name, size, examples)
    pairs = [((name, "train"), (name, "dev")) for name, _ in learned]
    for train, tests in cells.items():
        if scored_split == "test":
            earlier = [(name, split) for name in train.split(JOIN) for split in ("train", "dev")]
            pairs += [(one, (test, "test")) for one in earlier for test in tests]
        for test in tests:
            unseen = datasets.unseen_labels(train, test, scored_split)
            if unseen and own & {test, *train.split(JOIN)}:
                log.warning("%s → %s: %s", train, test, describe_unseen(unseen))
    for first, second in dict.fromkeys(pairs):
        if own & {first[0], second[0]}:
            same, near = datasets.task.overlap(datasets.whole(*first), datasets.whole(*second))
            if same or near:
                log.warning(
                    "The splits overlap, which inflates scores: %d %s of %s repeat one of %s, "
                    "and %d nearly do.%s",
                    *(same, examples, " ".join(second), " ".join(first), near),
                    ""
                    if datasets.task.suite
                    else " `data audit FOLDER` lists those within a corpus.",
                )


def describe_unseen(counts: dict[str, int]) -> str:
    """A sentence on the labels that training never saw."""
    commonest = sorted(counts, key=lambda label: -counts[label])
    listing = ", ".join(f"{label} ({counts[label]:,})" for label in commonest[:10])
    more = f" and {len(counts) - 10} more" if len(counts) > 10 else ""
    return f"Labels that training never saw count as errors: {listing}{more}."
