"""The user's files that a parser's results depend on, by name and digest.

A name is relative to the plugin's folder, so that a record holds no absolute path. It begins with
"./" if the parser looked in the working folder, and ends in "/" if the parser listed a folder.
A name that would reveal the path of the user's home folder begins with "~/".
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
#: This prefix marks the digest of a file that was written during the job, perhaps by the job.
FRESH = "fresh:"


def plugin_folder(source: ParserSource) -> Path:
    """The folder that input names are relative to, found from the parser's file or package."""
    if source.file is not None:
        return source.folders[-1]
    spec = importlib.util.find_spec(str(source.module).partition(".")[0])
    return Path(spec.origin).resolve().parent if spec and spec.origin else Path.cwd()


def changed_inputs(inputs: Inputs, source: ParserSource) -> list[str]:
    """The names of the inputs whose digests have changed."""
    root = plugin_folder(source) if inputs else Path()
    digests = {name: digest and digest.removeprefix(FRESH) for name, digest in inputs.items()}
    return [
        name for name, digest in digests.items() if digest_input(name, locate(name, root)) != digest
    ]


def locate(name: str, root: Path) -> Path:
    """The path of the file or folder that an input name stands for."""
    if name.startswith(IN_HOME):
        return Path.home() / name.removeprefix(IN_HOME)
    return (Path.cwd() if name.startswith(IN_WORKING_FOLDER) else root) / name


def digest_input(name: str, path: Path) -> str | None:
    """The input's current digest. Comments and docstrings in Python files do not count."""
    try:
        if name.endswith(LISTING):
            entries = sorted(entry.name for entry in path.iterdir())
            return digest_json(
                [entry for entry in entries if not entry.startswith((".", "__pycache__"))]
            )
        if not path.is_file():
            return None
        return digest_code(path.read_bytes()) if path.suffix == ".py" else _digest(path)
    except OSError:
        return None


def name_with_digest(path: Path) -> str:
    """The file's name and short digest, which stand for a setting's file in a record."""
    return f"{path.name}@{_digest(path)[:12]}"


def input_name(path: Path, root: Path, prefix: str = "") -> str:
    """The input name of a path: the inverse of `locate`. It has ".." if it is outside `root`."""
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
    """Return a file's digest, cached until `stamp` changes. Planning asks for it many times."""
    return digest_file(path)
