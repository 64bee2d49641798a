"""The pretrained encoder inside a saved model. Most of a multilingual one is never trained."""

import os
import shutil
from pathlib import Path

ENCODER_FOLDER = "encoder"
_WEIGHTS = "model*.safetensors"


def store_encoder(source: str, folder: Path) -> None:
    """Make `folder` a copy of the encoder, which takes no room if it is in Hugging Face's cache."""
    if folder.resolve() == Path(source).resolve():
        return
    shutil.rmtree(folder, ignore_errors=True)  # writing over a link would damage the cache
    folder.mkdir(parents=True)
    if not any(Path(source).glob(_WEIGHTS)):  # a name, or a folder with a pickle
        from transformers import AutoModel, AutoTokenizer

        AutoModel.from_pretrained(source).save_pretrained(folder)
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
