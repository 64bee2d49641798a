"""The user's files that a parser's results depend on, by name and digest.

A name is relative to the plugin's folder, so that a record holds no absolute path. One that the
parser looked for in the working folder begins with "./", and a folder that it listed ends in "/".
One that would spell out the way to the user's home folder begins with "~/".
A file that was looked for and missing has the digest None.
"""

import importlib.util
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from benchmark.files import digest_file, digest_json
from benchmark.plugins.code_digest import digest_code
from benchmark.plugins.registry import ParserSource

Inputs = Mapping[str, str | None]
IN_WORKING_FOLDER, IN_HOME, LISTING = "./", "~/", "/"
#: Before the digest of a file that was written during the job, perhaps by the job itself.
FRESH = "fresh:"


def plugin_folder(source: ParserSource) -> Path:
    """What names are relative to: the folder of its file, or the one around its package."""
    if source.file is not None:
        return source.folders[-1]
    spec = importlib.util.find_spec(str(source.module).partition(".")[0])
    return Path(spec.origin).resolve().parent if spec and spec.origin else Path.cwd()


def changed_inputs(inputs: Inputs, source: ParserSource) -> list[str]:
    """The names of those that are no longer what they were."""
    root = plugin_folder(source) if inputs else Path()
    digests = {name: was and was.removeprefix(FRESH) for name, was in inputs.items()}
    return [name for name, was in digests.items() if digest_input(name, locate(name, root)) != was]


def locate(name: str, root: Path) -> Path:
    """The file or folder of that name."""
    if name.startswith(IN_HOME):
        return Path.home() / name.removeprefix(IN_HOME)
    return (Path.cwd() if name.startswith(IN_WORKING_FOLDER) else root) / name


def digest_input(name: str, path: Path) -> str | None:
    """As it is now. Comments and docstrings in Python files do not count."""
    try:
        if name.endswith(LISTING):
            entries = sorted(entry.name for entry in path.iterdir())
            return digest_json([one for one in entries if not one.startswith((".", "__pycache__"))])
        if not path.is_file():
            return None
        return digest_code(path.read_bytes()) if path.suffix == ".py" else _digest(path)
    except OSError:
        return None


def name_with_digest(path: Path) -> str:
    """What stands for a setting's file in a record."""
    return f"{path.name}@{_digest(path)[:12]}"


def input_name(path: Path, root: Path, prefix: str = "") -> str:
    """The inverse of `locate`. It has ".." where the path lies outside `root`."""
    home = Path.home()
    if path.is_relative_to(home) and (path == home or not root.is_relative_to(home)):
        return IN_HOME + path.relative_to(home).as_posix()
    try:
        return prefix + Path(os.path.relpath(path, root)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def _digest(path: Path) -> str:
    facts = path.stat()
    if facts.st_size < 2**20:
        return digest_file(path)
    return _digest_large(path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)


@lru_cache(maxsize=256)
def _digest_large(path: Path, *stamp: int) -> str:
    """A plan asks many times for each file."""
    return digest_file(path)
