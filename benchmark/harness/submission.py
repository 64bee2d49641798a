"""Our splits for a system that runs elsewhere, and its predictions as a record."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from benchmark.data.catalogue import JOIN, Catalogue, is_bundled, is_in_domain
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json, digest_text_file, write_atomically
from benchmark.harness.commands import corpus_reference, portable
from benchmark.harness.datasets import Datasets
from benchmark.harness.folders import check_output_folder, note_folders
from benchmark.harness.plan import check_seeds, summarise_profile
from benchmark.harness.profile import SAMPLE_PROFILE, Profile, load_profile
from benchmark.harness.records import Code, Keys, PredictionsFile, Record
from benchmark.harness.registry import registered_parsers
from benchmark.harness.rescoring import scored
from benchmark.harness.store import Store
from benchmark.parser import Card
from benchmark.tasks import DEFAULT_TASK, get_task

#: For a system that saw whole splits: the first whose caps cut nothing. Most rows are in cpu.
_WHOLE_DATA_PROFILES = ("cpu", "paper")
_MAX_NAME_CHARACTERS = 60
SUBMITTED = "submitted"


def export_splits(task_name: str, corpus: str, folder: Path, profile: str | None) -> list[Path]:
    """Write each split, as the profile caps it. The test split lacks its gold answers."""
    task = get_task(task_name)
    datasets = Datasets(task, load_profile(profile).for_task(task.name).caps if profile else {})
    contents: dict[Path, str] = {}
    name = datasets.catalogue.one_name(corpus)
    entry = datasets.catalogue.get(name)
    for split in entry.all_splits:
        files = task.export(entry, split, datasets.examples(name, split))
        contents |= {folder / file: content for file, content in files.items()}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content.encode():
            raise BenchmarkError(f"{path} holds something else. Remove it, or change --to.")
    for path, content in contents.items():
        write_atomically(path, content)
    return list(contents)


@dataclass(frozen=True, kw_only=True)
class Submission:
    """What `submit` was told."""

    predictions: Path
    name: str
    test: str
    train: str
    task: str = DEFAULT_TASK
    profile: str | None = None
    seed: int = 1
    card: Card = Card()  # noqa: RUF009
    out: Path | None = None
    replace: bool = False


def submit(submission: Submission) -> tuple[Path, Record]:
    """Score the predictions and store them, without any text. Returns the folder and the record."""
    _check_name(submission.name)
    check_seeds([submission.seed])
    catalogue = Catalogue()
    train, test = catalogue.name(submission.train), catalogue.one_name(submission.test)
    submission = replace(submission, train=train, test=test)
    task, profile = get_task(submission.task), _profile(submission, catalogue)
    datasets = Datasets(task, profile.for_task(task.name).caps, catalogue)
    examples = datasets.examples(submission.test, "test")
    content = task.format_predictions(
        examples, task.read_predictions(submission.predictions, examples)
    )
    record = _blank_record(submission, profile, datasets, digest_json(content))
    out = submission.out or Path("runs", profile.name)
    check_output_folder(out)
    slot = Store(out).slot(record, record.test, record.split)
    record.command = _command(submission, record, slot.predictions.name, catalogue)
    note_folders(out, catalogue.folders)
    with FileLock(Store(out).claim(record)):
        earlier = slot.intact_record()
        if earlier and earlier.keys != record.keys and not submission.replace:
            raise BenchmarkError(
                f"{slot.record} already holds other predictions of {record.parser}. "
                "Pass --replace to overwrite them, or another --seed or --name to keep both."
            )
        write_atomically(slot.predictions, content)
        record.predictions = PredictionsFile(
            file=slot.predictions.name,
            sha256=digest_text_file(slot.predictions),
            format_version=task.predictions_version,
        )
        record = scored(record, slot.predictions, examples)
        record.write(slot.record)
    return out, record


def _check_name(name: str) -> None:
    if not name.strip() or len(name) > _MAX_NAME_CHARACTERS or not name.isprintable():
        raise BenchmarkError(f"--name takes 1 to {_MAX_NAME_CHARACTERS} printable characters.")
    if name in {source.name for source in registered_parsers()}:
        raise BenchmarkError(f"{name} is the name of a parser that runs here. Choose another.")


def _profile(submission: Submission, catalogue: Catalogue) -> Profile:
    if submission.profile or is_bundled(submission.test):
        return load_profile(submission.profile or SAMPLE_PROFILE)
    whole = Datasets(get_task(submission.task), {}, catalogue)
    splits = [(name, split) for name in submission.train.split(JOIN) for split in ("train", "dev")]
    sizes = [(split, len(whole.examples(name, split))) for name, split in splits]
    for name in _WHOLE_DATA_PROFILES:
        profile = load_profile(name)
        caps = {str(split): cap for split, cap in profile.for_task(submission.task).caps.items()}
        if all(size <= caps.get(split, size) for split, size in sizes):
            break
    return profile


def _blank_record(submission: Submission, profile: Profile, datasets: Datasets, key: str) -> Record:
    task, train, test = get_task(submission.task), submission.train, submission.test
    catalogue = datasets.catalogue
    return Record(
        task=task.name,
        profile=summarise_profile(profile, task.name),
        parser=submission.name,
        card=submission.card,
        origin="submitted",
        code=Code(digest=SUBMITTED),
        seed=submission.seed,
        train=train,
        test=test,
        split="test",
        in_domain=is_in_domain(train, test),
        held_out=datasets.held_out(train),
        test_folder=corpus_reference(test, catalogue) if test in catalogue.folders else None,
        unseen_labels=datasets.unseen_labels(train, test, "test"),
        leakage=datasets.leakage(train, test, "test"),
        data={
            "train": datasets.summary(train, "train"),
            "dev": datasets.summary(train, "dev"),
            "scored": datasets.summary(test, "test"),
        },
        signature=task.signature(f"{test}:test", datasets.examples(test, "test")),
        keys=Keys(model=SUBMITTED, predictions=key, scores=key),
        command="",
    )


def _command(submission: Submission, record: Record, file: str, catalogue: Catalogue) -> str:
    """With the stored copy of the predictions, which is the one that others can get."""
    words = ["python", "-m", "benchmark", "submit", file, "--name", record.parser]
    words += [] if record.task == DEFAULT_TASK else ["--task", record.task]
    words += ["--profile", portable(submission.profile or record.profile.name)]
    train, test = (corpus_reference(name, catalogue) for name in (record.train, record.test))
    words += ["--train", train, "--test", test, "--seed", str(record.seed)]
    return shlex.join(words)
