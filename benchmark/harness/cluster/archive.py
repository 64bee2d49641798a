"""A job with every file that it needs, and its results, as zip archives."""

import io
import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmark.data.corpora.download import fetch_file, is_cached
from benchmark.data.corpora.folders import own_files
from benchmark.files import as_json
from benchmark.harness.job import Job, Step
from benchmark.models.replacing import put_in_place
from benchmark.plugins.code_digest import user_modules
from benchmark.runtime.pretrained import TINY
from benchmark.tasks import JOIN

CACHE, OUT = "cache", "out"
_JOB, _CORPORA, _INIT = "job.json", "corpora", "init"
_WEIGHTS = (".safetensors", ".bin", ".npy", ".npz")
#: A zip file. The names in it are relative to the folder that it is unpacked into.
Archive = bytes


def pack_job(job: Job) -> Archive:
    """Zip a job with its corpus files, plugin code, local inputs and earlier attempts' files."""
    files = dict(_corpus_files(job)) | dict(_job_files(job))
    moved = job.model_copy(deep=True)
    if job.source.file is not None:
        files |= {f"plugin/{name}": path for name, path in user_modules(job.source).items()}
        moved.source.file = Path("plugin", job.source.relative_file)
        moved.home = job.source.folders[-1]
    for key, path in job.setting_files.items():
        moved.setting_files[key] = Path("settings", key, path.name)
        files[moved.setting_files[key].as_posix()] = path
    if job.init_folder and job.next_step() == Step.TRAIN:
        files |= _folder_files(job.init_folder, _INIT)
    moved.init_folder = job.init_folder and Path(_INIT)
    encoder = Path(job.encoder_source)
    if job.experiment.encoder and job.encoder_source != TINY and encoder.is_dir():
        moved.encoder_source = f"encoder/{encoder.resolve().name}"
        files |= {f"{moved.encoder_source}/{p.name}": p for p in encoder.iterdir() if p.is_file()}
    moved.out = Path(OUT)
    moved.folders = {name: _place_of(name, path) for name, path in job.folders.items()}
    return _zip(files, {_JOB: json.dumps(as_json(moved))})


def unpack_job(packed: Archive, folder: Path) -> Job:
    """Unpack a job into `folder`. The job must run there, with CACHE as the cache."""
    zipfile.ZipFile(io.BytesIO(packed)).extractall(folder)
    job = Job.model_validate(json.loads((folder / _JOB).read_bytes()))
    job.out = folder / OUT
    job.folders = {name: folder / path for name, path in job.folders.items()}
    job.setting_files = {key: folder / path for key, path in job.setting_files.items()}
    job.init_folder = job.init_folder and folder / job.init_folder
    if job.source.file is not None:
        job.source.file = folder / job.source.file
    return job


def pack_results(job: Job, with_model: bool) -> Archive:
    """Zip a job's records, predictions and log, and its model or else its checkpoint."""
    files = dict(_job_files(job, with_model))
    return _zip(files | dict(_named(job, [job.log_file])), {})


def unpack_results(packed: Archive, job: Job) -> None:
    """Move results into the job's output folder. Each file or model appears whole or not at all."""
    job.work_folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=job.work_folder.parent) as staging:
        zipfile.ZipFile(io.BytesIO(packed)).extractall(staging)
        remote = job.model_copy(update={"out": Path(staging, OUT)})
        if remote.log_file.is_file():
            job.add_to_log(remote.log_file.read_bytes().decode("utf-8", "backslashreplace"))
        if remote.model_folder.is_dir() and not job.has_model():
            put_in_place(remote.model_folder, job.model_folder, Path(staging, "replaced"))
        shutil.rmtree(job.work_folder, ignore_errors=True)
        _move(remote.work_folder, job.work_folder)
        for evaluation in job.evaluations:
            if remote.step_for(evaluation) == Step.NOTHING:
                theirs, ours = remote.result_files(evaluation), job.result_files(evaluation)
                _move(theirs.predictions, ours.predictions)
                _move(theirs.record, ours.record)
                ours.failure.unlink(missing_ok=True)


def _folder_files(folder: Path, place: str) -> dict[str, Path]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {f"{place}/{path.relative_to(folder).as_posix()}": path for path in files}


def _move(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)


def _corpus_files(job: Job) -> Iterator[tuple[str, Path]]:
    """Yield the files of the splits that the job reads. With --dev-only, no test file is sent."""
    trained_on = job.experiment.train.split(JOIN)
    splits = [(name, split) for name in trained_on for split in ("train", "dev")]
    scored = [(evaluation.corpus, evaluation.split) for evaluation in job.evaluations]
    partition = job.partition()
    for name, split in [*splits, *scored, *job.experiment.unseen]:
        corpus = partition.datasets.catalogue.get(name)
        sources = map(corpus.source, partition.sources(corpus, split))
        for part in (part for source in sources for part in (source, *source.layers.values())):
            # Planning has fetched the files that the task reads.
            if part.file and is_cached(part.file):
                yield f"{CACHE}/{part.file.location}", fetch_file(part.file, corpus)
            elif part.path and corpus.folder:
                for path in own_files(corpus, part.path):
                    inside = _place_of(name, corpus.folder) / path.relative_to(corpus.folder)
                    yield inside.as_posix(), path


def _place_of(name: str, corpus: Path) -> Path:
    """Return a corpus's path in the archive. A file keeps its name, which says how to read it."""
    return Path(_CORPORA, name, corpus.name if corpus.is_file() else "")


def _job_files(job: Job, with_model: bool = True) -> Iterator[tuple[str, Path]]:
    results = [job.result_files(evaluation) for evaluation in job.evaluations]
    paths = [path for files in results for path in (files.record, files.predictions)]
    folders = [job.work_folder, *([job.model_folder] if with_model else [])]
    return _named(job, paths + [path for folder in folders for path in folder.rglob("*")])


def _named(job: Job, paths: list[Path]) -> Iterator[tuple[str, Path]]:
    for path in filter(Path.exists, paths):
        yield f"{OUT}/{path.relative_to(job.out).as_posix()}", path


def _zip(files: dict[str, Path], texts: dict[str, str]) -> Archive:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compresslevel=1, strict_timestamps=False) as archive:
        for name, path in files.items():
            packing = zipfile.ZIP_STORED if path.suffix in _WEIGHTS else zipfile.ZIP_DEFLATED
            archive.write(path, name, packing)
        for name, text in texts.items():
            archive.writestr(name, text)
    return content.getvalue()
