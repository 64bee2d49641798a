"""From an encoder's name to its exact version, and to a folder that holds it."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from benchmark.data.download import is_offline
from benchmark.errors import BenchmarkError
from benchmark.files import digest_file, digest_json, explain_disk_error
from benchmark.harness.records import EncoderVersion

TINY = "tiny"
_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")

log = logging.getLogger(__name__)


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
    import huggingface_hub as hub

    try:
        # A cached copy wins: it needs no network, and keeps earlier results valid.
        config = hub.try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            with _no_download_bars():
                config = hub.hf_hub_download(name, "config.json", local_files_only=is_offline())
    except Exception as error:
        raise _unreachable(name, error) from error
    return EncoderVersion(name=name, revision=Path(config).parent.name)


def encoder_folder(name: str, revision: str) -> str:
    """A local folder for `from_pretrained`, downloaded first if need be."""
    if name == TINY:
        return _tiny_folder().name
    if Path(name).is_dir():
        return name
    import huggingface_hub as hub

    try:
        config = hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return str(Path(config).parent)
        log.info("Fetching the encoder %s.", name)
        for weights in _WEIGHTS:
            with _no_download_bars():
                folder = hub.snapshot_download(
                    name,
                    revision=revision,
                    allow_patterns=[*_SMALL_FILES, weights],
                    ignore_patterns=["*/*"],
                    local_files_only=is_offline(),
                )
            if _is_complete(Path(str(folder))):
                return str(folder)
        raise FileNotFoundError("its weights or its tokenizer are missing")
    except Exception as error:
        raise _unreachable(name, error) from error


def encoder_bytes(name: str, revision: str) -> int:
    """The size of the weights on this machine. Nothing is downloaded to find out."""
    if name == TINY:
        return 0
    folder = Path(name)
    if not folder.is_dir():
        import huggingface_hub as hub

        config = hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(config, str):
            return 0
        folder = Path(config).parent
    return max(sum(path.stat().st_size for path in folder.glob(kind)) for kind in _WEIGHTS)


@cache
def _tiny_folder() -> "tempfile.TemporaryDirectory[str]":
    from benchmark.harness.tiny_encoder import build_tiny_encoder

    folder = tempfile.TemporaryDirectory(prefix="tiny-encoder-")
    build_tiny_encoder(Path(folder.name))
    return folder


@contextmanager
def _no_download_bars() -> Iterator[None]:
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    had_bars = not are_progress_bars_disabled()
    disable_progress_bars()
    try:
        yield
    finally:
        if had_bars:
            enable_progress_bars()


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
