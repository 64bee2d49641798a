"""A parser file's code inside its model, and whether it may be run."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from benchmark.data.download import cache_folder
from benchmark.files import digest_json, digest_text_file
from benchmark.harness.code_digest import user_modules
from benchmark.harness.registry import ParserSource

_COPY_PREFIX = "discourse-bench-model-"


def bundle_code(source: ParserSource, folder: Path) -> None:
    """Copy the file, and the user's modules that it imports."""
    for name, path in user_modules(source).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def remember_code(source: ParserSource) -> None:
    """The user has chosen to run this code, so its models need not ask again."""
    with suppress(OSError):  # then they ask
        mark = _mark(user_modules(source))
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def is_remembered(folder: Path) -> bool:
    """Whether all that the folder holds is code that this user has run before."""
    return _mark(code_files(folder)).exists()


def code_files(folder: Path) -> dict[str, Path]:
    """Every file below the folder, by its path there."""
    return {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}


def importable_copy(folder: Path) -> Path:
    """To import from: the bytecode that Python caches would change the model's own folder."""
    copy = Path(tempfile.mkdtemp(prefix=_COPY_PREFIX)).resolve()
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    shutil.copytree(folder, copy, dirs_exist_ok=True)
    # Its modules come before those of the same name in another model, or in the working folder.
    for name, module in list(sys.modules.items()):
        if _COPY_PREFIX in str(getattr(module, "__dict__", {}).get("__file__")):
            del sys.modules[name]
    sys.path.insert(0, str(copy))
    return copy


def _mark(files: Mapping[str, Path]) -> Path:
    digest = digest_json({name: digest_text_file(path) for name, path in files.items()})
    return cache_folder() / "own-code" / digest
