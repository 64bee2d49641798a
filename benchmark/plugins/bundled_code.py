"""The code that a model bundles from a parser file, and whether it may be run."""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from benchmark.data.corpora.download import cache_folder
from benchmark.files import digest_json, digest_text_file
from benchmark.plugins.code_digest import user_modules
from benchmark.plugins.registry import ParserSource

_COPY_PREFIX = "discourse-bench-model-"


def remember_code(source: ParserSource) -> None:
    """Remember that the user chose to run this code, so that its models need not ask again."""
    _remember(user_modules(source))


def remember_bundle(folder: Path) -> None:
    """Remember the code of a model that the user has just trained, as `remember_code` does."""
    _remember(code_files(folder))


def is_remembered(folder: Path) -> bool:
    """Whether the folder holds only code that this user has run before."""
    return _mark(code_files(folder)).exists()


def code_files(folder: Path) -> dict[str, Path]:
    """Every file below the folder, in linked folders too, keyed by its relative path."""
    files: dict[str, Path] = {}
    entered = set()
    for place, inner, names in os.walk(folder, followlinks=True):
        if (real := Path(place).resolve()) in entered:  # links can form a loop
            inner.clear()
            continue
        entered.add(real)
        paths = filter(Path.is_file, (Path(place, name) for name in names))
        files |= {path.relative_to(folder).as_posix(): path for path in paths}
    return files


class _BundleFinder:
    """Finds a model's own modules first, whatever its plugin puts on the search path."""

    def __init__(self, folders: list[Path]) -> None:
        self.folders = list(map(str, folders))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = None if path else PathFinder.find_spec(name, self.folders)
        return spec if spec and spec.origin else None


def importable_copy(folder: Path, inner: Sequence[str] | None) -> Path:
    """Copy the code to import from, as Python's cached bytecode would change the model's folder.

    `inner` names the subfolders that the plugin put on its search path. If it is given, the copy
    is complete, and its modules are imported in place of the originals.
    """
    copy = Path(tempfile.mkdtemp(prefix=_COPY_PREFIX)).resolve()
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    for name, path in code_files(folder).items():  # exactly the files that `is_remembered` judges
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy / name)
    # The copy's modules come before those of the same name in another model or the working folder.
    for name, module in list(sys.modules.items()):
        if _COPY_PREFIX in str(getattr(module, "__dict__", {}).get("__file__")):
            del sys.modules[name]
    sys.path.insert(0, str(copy))
    finders = [finder for finder in sys.meta_path if not isinstance(finder, _BundleFinder)]
    if inner is not None:
        # `inner` comes from the model's description, and only files in the copy have been checked.
        places = [
            place
            for subfolder in inner
            if (place := (copy / subfolder).resolve()).is_relative_to(copy)
        ]
        finders.insert(finders.index(PathFinder), _BundleFinder([*places, copy]))
    sys.meta_path = finders
    return copy


def _remember(files: Mapping[str, Path]) -> None:
    with suppress(OSError):  # if the mark cannot be written, the models ask the user again
        mark = _mark(files)
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def _mark(files: Mapping[str, Path]) -> Path:
    digest = digest_json({name: digest_text_file(path) for name, path in files.items()})
    return cache_folder() / "own-code" / digest
