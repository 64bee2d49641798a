"""From an encoder's name to its exact version, and to a folder that holds it."""

import logging
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from benchmark.data.corpora.download import is_offline
from benchmark.errors import BenchmarkError
from benchmark.files import digest_file, digest_json, explain_disk_error

TINY = "tiny"
_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")

log = logging.getLogger(__name__)


class EncoderVersion(BaseModel):
    """A Hugging Face name and commit, or a folder's name and digest."""

    name: str
    revision: str


def encoder_version(name: str) -> EncoderVersion:
    """The version that `encoder_folder` will hold. At most a configuration file is downloaded."""
    if name == TINY:
        return EncoderVersion(name=TINY, revision=_digest_folder(Path(_tiny_folder().name)))
    if Path(name).is_dir():
        if not (Path(name) / "config.json").is_file():
            raise BenchmarkError(
                f"The encoder folder {name} has no config.json. "
                "Name a folder that `save_pretrained` wrote."
            )
        return EncoderVersion(name=Path(name).resolve().name, revision=_digest_folder(Path(name)))
    try:
        # A cached copy wins: it needs no network, and keeps earlier results valid.
        folder = _cached(name, None) or _download(name, None, ["config.json"])
    except Exception as error:
        raise _unreachable(name, error) from error
    return EncoderVersion(name=name, revision=folder.name)


def encoder_folder(name: str, revision: str) -> str:
    """A local folder for `from_pretrained`, downloaded first if need be."""
    if name == TINY:
        return _tiny_folder().name
    if Path(name).is_dir():
        return name
    try:
        if (folder := _cached(name, revision)) and _is_complete(folder):
            return str(folder)
        log.info("Fetching the encoder %s.", name)
        for weights in _WEIGHTS:
            if _is_complete(folder := _download(name, revision, [*_SMALL_FILES, weights])):
                return str(folder)
        raise FileNotFoundError("its weights or its tokenizer are missing")
    except Exception as error:
        raise _unreachable(name, error) from error


def encoder_bytes(name: str, revision: str) -> int:
    """Return the size of the encoder's weights on this machine. Nothing is downloaded."""
    if name == TINY:
        return 0
    folder = Path(name) if Path(name).is_dir() else _cached(name, revision)
    if folder is None:
        return 0
    return max(sum(path.stat().st_size for path in folder.glob(kind)) for kind in _WEIGHTS)


@cache
def _tiny_folder() -> "tempfile.TemporaryDirectory[str]":
    from benchmark.runtime.tiny_encoder import build_tiny_encoder

    folder = tempfile.TemporaryDirectory(prefix="tiny-encoder-")
    build_tiny_encoder(Path(folder.name))
    return folder


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(config).parent if isinstance(config, str) else None


def _download(name: str, revision: str | None, files: list[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    options: dict[str, Any] = {"allow_patterns": files, "ignore_patterns": ["*/*"]}
    with disable_progress_bars():
        return Path(
            snapshot_download(name, revision=revision, local_files_only=is_offline(), **options)
        )


def _is_complete(folder: Path) -> bool:
    tokenizers = ("tokenizer.json", "vocab.*", "*.model")
    return all(
        any(any(folder.glob(pattern)) for pattern in group) for group in (_WEIGHTS, tokenizers)
    )


def _digest_folder(folder: Path) -> str:
    files = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    return digest_json({path.name: digest_file(path) for path in files})


def _unreachable(name: str, error: Exception) -> BenchmarkError:
    reason = "DISCOURSE_BENCH_OFFLINE is set" if is_offline() else str(error).strip().split("\n")[0]
    return BenchmarkError(
        explain_disk_error(error)
        or f"The encoder {name} is not a local folder, and cannot be fetched from Hugging Face "
        f"({reason.rstrip('.')}). Check its name and the network, or pass --encoder a folder that "
        f"holds it. `--encoder {TINY}` needs no download, but is not pretrained."
    )
