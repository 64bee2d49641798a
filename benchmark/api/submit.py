"""`submit`: predictions that were made elsewhere, as a record."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from benchmark.data.reading import read_bytes
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json, portable
from benchmark.harness.config import RunConfig
from benchmark.harness.planning.plan import plan_baseline
from benchmark.harness.planning.repeat_command import PROGRAM
from benchmark.harness.runner import add_baselines
from benchmark.parser import Card
from benchmark.plugins.registry import registered_parsers
from benchmark.profiles import SAMPLE_PROFILE, Profile, load_profile
from benchmark.report.site.pages import write_run_page
from benchmark.results.evaluation import Evaluation, store_predictions
from benchmark.results.output_folder import catalogue_for, check_output_folder, note_folders
from benchmark.results.record import Code, Experiment, Keys, ProfileSummary, Record
from benchmark.results.rescoring import score_record
from benchmark.results.rows import group_key
from benchmark.results.store import Store
from benchmark.runtime.seeds import check_seeds
from benchmark.tasks import JOIN, Catalogue, Datasets, get_task, is_sample
from benchmark.tasks.labels import label_map_option, read_label_map
from benchmark.tasks.partitions import partition_for
from benchmark.tasks.predictions import ImportOptions
from benchmark.tasks.registry import detect_task, unless_default

#: A system that saw whole splits gets the first of these profiles whose caps cut nothing. Most
#: rows are in cpu.
_WHOLE_DATA_PROFILES = ("cpu", "paper")
_MAX_NAME_CHARACTERS = 60
SUBMITTED = "submitted"


@dataclass(frozen=True)
class Submission:
    """The arguments of `submit`."""

    predictions: Path
    name: str
    test: str
    train: str
    task: str | None
    profile: str | None
    seed: int | None
    card: Card
    out: Path | None
    replace: bool
    label_map: Path | None
    folds: int | None
    importing: ImportOptions


def submit(submission: Submission) -> tuple[Path, list[Record]]:
    """Score and store the predictions. Returns the folder, and the records of their table."""
    _check_name(submission.name)
    seed = 1 if submission.seed is None else submission.seed
    check_seeds([seed])
    catalogue = Catalogue()
    train, test = catalogue.name(submission.train), catalogue.one_name(submission.test)
    task = get_task(submission.task or detect_task(catalogue.get(test), submission.predictions))
    whole = Datasets(task, {}, catalogue)
    profile = _profile(submission, whole, train, test)
    if submission.folds is not None:
        profile.folds = submission.folds
    if profile.folds and submission.seed is None:
        raise BenchmarkError(
            f"Say which fold {submission.predictions} answers: --seed 1 to --seed {profile.folds}."
        )
    out = submission.out or Path("runs", profile.name)
    catalogue = catalogue_for(out)  # the profile gives the folder, in which a name may be taken
    train, test = catalogue.name(submission.train), catalogue.one_name(submission.test)
    labels = read_label_map(submission.label_map, task)
    # The stored predictions have the new labels, so only a user's own corpus needs the map again.
    gold_map = submission.label_map if catalogue.folders else None
    datasets = Datasets(task, profile.for_task(task.name).caps, catalogue, label_map=labels)
    datasets.share_registered(whole)
    partition = partition_for(datasets, seed, folds=profile.folds)
    examples = partition.scored(test, "test").examples
    options = replace(submission.importing, labels=labels)
    imported = task.import_with(submission.predictions, examples, options)
    content = task.format_predictions(examples, imported.answers)
    experiment = Experiment(
        task=task.name,
        profile=ProfileSummary.of(profile, task.name),
        parser=submission.name,
        card=submission.card,
        origin="submitted",
        code=Code(digest=SUBMITTED),
        seed=seed,
        train=train,
        held_out=datasets.held_out(train),
        pool=datasets.pool_summary(train) if profile.folds else None,
        label_map=labels,
    )
    profile_name = submission.profile or profile.name
    check_output_folder(out)
    files = Store(out).result_files(experiment, test, "test")
    # The command names the stored copy of the predictions, which is the one that others can get.
    words = [*PROGRAM, "submit", files.predictions.name, "--name", submission.name]
    words += [*unless_default(task.name, "--task"), "--profile", portable(profile_name)]
    words += ["--train", catalogue.reference(train), "--test", catalogue.reference(test)]
    words += ["--folds", str(submission.folds)] if submission.folds else []
    command = shlex.join([*words, "--seed", str(seed), *label_map_option(gold_map)])
    keys = Keys(model=SUBMITTED, predictions=digest_json(content), scores=digest_json(content))
    # The row joins the table of the parsers that ran here, although the system may also have
    # trained on the repeats that they leave out.
    of_runs = partition_for(datasets, seed, None, profile.folds, [(test, "test")])
    train_data, dev_data = (of_runs.learned(train, split).summary for split in ("train", "dev"))
    evaluation = Evaluation.of(partition, train, test, "test", command)
    record = evaluation.blank_record(experiment, train_data, dev_data, keys)
    note_folders(out, catalogue.folders)
    with FileLock(Store(out).claim(record)):
        earlier = files.intact_record()
        if earlier and earlier.keys != record.keys and not submission.replace:
            raise BenchmarkError(
                f"{files.record} already holds other predictions of {record.parser}. "
                "Pass --replace to overwrite them, or another --seed or --name to keep both."
            )
        record.omissions = imported.omissions
        # The record's command submits the stored copy, which no longer shows what was left out.
        given = read_bytes(submission.predictions) if submission.predictions.is_file() else b""
        is_copy = given.splitlines() == content.encode().splitlines()
        if is_copy and earlier and earlier.keys == record.keys:
            record.omissions = earlier.omissions
        store_predictions(record, files, content)
        score_record(record, files.predictions, partition).write(files.record)
    config = RunConfig(
        train=[submission.train],
        test=[submission.test],
        task=task.name,
        profile=profile_name,
        folds=submission.folds,
        out=out,
        label_map=gold_map,
    )
    add_baselines(plan_baseline(config, datasets))
    return out, [stored for stored in write_run_page(out) if group_key(stored) == group_key(record)]


def _check_name(name: str) -> None:
    if not name.strip() or len(name) > _MAX_NAME_CHARACTERS or not name.isprintable():
        raise BenchmarkError(f"--name takes 1 to {_MAX_NAME_CHARACTERS} printable characters.")
    if name in {source.name for source in registered_parsers()}:
        raise BenchmarkError(f"{name} is the name of a parser that runs here. Choose another.")


def _profile(submission: Submission, whole: Datasets, train: str, test: str) -> Profile:
    if submission.profile or is_sample(test):
        return load_profile(submission.profile or SAMPLE_PROFILE)
    splits = [(name, split) for name in train.split(JOIN) for split in ("train", "dev")]
    sizes = [(split, len(whole.examples(name, split))) for name, split in splits]
    for name in _WHOLE_DATA_PROFILES:
        profile = load_profile(name)
        caps = {str(split): cap for split, cap in profile.for_task(whole.task.name).caps.items()}
        if all(size <= caps.get(split, size) for split, size in sizes):
            break
    return profile
