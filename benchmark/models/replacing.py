"""Replaces a saved model with a new one, and keeps the files that the user added to it."""

import logging
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.models import description as model

#: The files that training certainly wrote, in a model that does not list its files.
_UNLISTED = re.compile(
    r"parser/(encoder/.*\.(json|model)|encoder/(vocab|merges)\.txt|.*\.(safetensors|np[yz]))|code/.*\.py"
)
NEW_CARD_FILE = "README.new.md"

log = logging.getLogger(__name__)


def put_in_place(new: Path, target: Path, aside: Path) -> None:
    """Move the model `new` to `target`, and any old one to `aside` for the caller to delete."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        if any(target.iterdir()):
            _copy_users_files(target, new)
        shutil.copymode(target, new)
        shutil.rmtree(aside, ignore_errors=True)
        target.rename(aside)
    new.rename(target)


def _copy_users_files(old: Path, new: Path) -> None:
    is_ours, taken = _written_by_us(old, new), model.read_description(new).files or {}

    def holds_only_ours(path: Path) -> bool:
        if path.is_dir() and not path.is_symlink():
            return any(path.iterdir()) and all(map(holds_only_ours, path.iterdir()))
        return is_ours(path.relative_to(old).as_posix())

    def left_behind(folder: str, entries: list[str]) -> list[str]:
        names = {entry: Path(folder, entry).relative_to(old).as_posix() for entry in entries}
        ours = [entry for entry in entries if holds_only_ours(Path(folder, entry))]
        for entry, name in names.items():
            if name in (*taken, NEW_CARD_FILE) and entry not in ours and name != model.CARD_FILE:
                raise BenchmarkError(
                    f"{old / name} is not the old model's, and the new one has a file of that "
                    "name. Move it away and repeat the command; the training is kept."
                )
        return ours

    if (old / model.CARD_FILE).exists() and not is_ours(model.CARD_FILE):
        shutil.copyfile(new / model.CARD_FILE, new / NEW_CARD_FILE)
        log.info(
            "%s has your edits, and stays. The new model's card is %s.",
            old / model.CARD_FILE,
            NEW_CARD_FILE,
        )
    shutil.copytree(old, new, symlinks=True, ignore=left_behind, dirs_exist_ok=True)


def _written_by_us(old: Path, new: Path) -> Callable[[str], bool]:
    description = model.read_description(old)
    files = description.files

    def is_ours(name: str) -> bool:
        if name in (model.CARD_FILE, NEW_CARD_FILE):  # people add their own notes to it
            card = old / name
            return card.is_file() and _words(card.read_text("utf-8", "replace")) == _words(
                description.card()
            )
        if name in (model.DESCRIPTION_FILE, model.DEV_PREDICTIONS_FILE):
            return True
        if files is not None:
            return name in files
        is_rewritten = name.startswith((f"{model.PARSER_FOLDER}/", f"{model.CODE_FOLDER}/"))
        return bool(_UNLISTED.fullmatch(name)) or (is_rewritten and (new / name).is_file())

    return is_ours


def _words(text: str) -> list[str]:
    """Return a card's words, to compare cards whose tables are padded differently."""
    return re.findall(r"\w+", text)
