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
    """From a folder or by a Hugging Face name."""
    from transformers import AutoModel  # slow, and planning needs none of it

    with _no_loading_bars():
        # By default it fetches kernels from the Hub as soon as it trains on a GPU.
        return AutoModel.from_pretrained(source, dtype=torch.float32, use_kernels=False)


def store_encoder(source: str, folder: Path) -> None:
    """Make `folder` a copy of the encoder, which takes no room if it is in Hugging Face's cache."""
    if folder.resolve() == Path(source).resolve():
        return
    shutil.rmtree(folder, ignore_errors=True)  # writing over a link would damage the cache
    folder.mkdir(parents=True)
    if not any(Path(source).glob(_WEIGHTS)):  # a name, or a folder with a pickle
        from transformers import AutoTokenizer

        load_transformer(source).save_pretrained(folder)
        AutoTokenizer.from_pretrained(source).save_pretrained(folder)
        return
    for pattern in ("*.json", "*.txt", "*.model", _WEIGHTS):
        for path in Path(source).glob(pattern):
            if not (_is_never_rewritten(path) and _link(path.resolve(), folder / path.name)):
                shutil.copyfile(path, folder / path.name)


def _is_never_rewritten(path: Path) -> bool:
    """The cache names its files by their content. Small ones, which people edit, are copied."""
    is_blob = "blobs" in path.resolve().parts[-3:-1]  # blobs/DIGEST, or blobs/XX/DIGEST
    return is_blob and path.stat().st_size > 2**20


def _link(source: Path, target: Path) -> bool:
    try:
        os.link(source, target)
    except OSError:  # another disk
        return False
    return True


@contextmanager
def _no_loading_bars() -> Iterator[None]:
    """Loading takes a moment, and the library's bar would break into the run's own."""
    from transformers.utils import logging

    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            logging.enable_progress_bar()
