"""A pretrained encoder's files: loading them, and keeping them inside a saved model."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

ENCODER_FOLDER = "encoder"
_WEIGHTS = "model*.safetensors"


def load_transformer(source: str) -> Any:
    """Load a transformer from a folder or by its Hugging Face name."""
    from transformers import AutoModel  # The import is slow, so it is deferred.

    with _no_loading_bars():
        # By default, `transformers` fetches kernels from the Hub when a model trains on a GPU.
        return AutoModel.from_pretrained(source, dtype=torch.float32, use_kernels=False)


def store_encoder(source: str, folder: Path) -> None:
    """Copy the encoder to `folder`. Large files in Hugging Face's cache are hard-linked."""
    if folder.resolve() == Path(source).resolve():
        return
    shutil.rmtree(folder, ignore_errors=True)  # writing over a link would damage the cache
    folder.mkdir(parents=True)
    if not any(Path(source).glob(_WEIGHTS)):  # The source is a name, or has pickled weights.
        from transformers import AutoTokenizer

        load_transformer(source).save_pretrained(folder)
        AutoTokenizer.from_pretrained(source).save_pretrained(folder)
        return
    for pattern in ("*.json", "*.txt", "*.model", _WEIGHTS):
        for path in Path(source).glob(pattern):
            if not (_is_never_rewritten(path) and _link(path.resolve(), folder / path.name)):
                shutil.copyfile(path, folder / path.name)


def _is_never_rewritten(path: Path) -> bool:
    """Return whether this is a large file of Hugging Face's cache. People edit small ones."""
    # The cache names its files by their content: blobs/DIGEST, or blobs/XX/DIGEST.
    is_blob = "blobs" in path.resolve().parts[-3:-1]
    return is_blob and path.stat().st_size > 2**20


def _link(source: Path, target: Path) -> bool:
    try:
        os.link(source, target)
    except OSError:  # A hard link cannot reach another disk.
        return False
    return True


@contextmanager
def _no_loading_bars() -> Iterator[None]:
    """Hide the progress bars of `transformers`, which would interrupt the run's progress bar."""
    from transformers.utils import logging

    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            logging.enable_progress_bar()
