"""Notes what a plugin imports, opens and lists outside the installed libraries, as it happens."""

import importlib.util
import os
import re
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

from benchmark.data.corpora.download import cache_folder
from benchmark.errors import BenchmarkError
from benchmark.plugins import inputs
from benchmark.plugins.code_digest import PROJECT_PACKAGES, library_folders, user_modules
from benchmark.plugins.registry import ParserSource
from benchmark.secret_settings import looks_secret

_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share")
_EVENTS = {"open", "sqlite3.connect", "ctypes.dlopen", "os.listdir", "os.scandir", "os.rename"}
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_BLOB = re.compile(r"/blobs/(\w\w/)?[0-9a-f]{38,}$")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
#: A smaller file is kept as it was first read, so that it can be edited during the job.
_KEPT_BYTES = 2**23


class Trace:
    """One job's inputs. `home` is the plugin's real folder, if the job runs on a copy."""

    def __init__(self, source: ParserSource, ignored: Iterable[Path], home: Path | None) -> None:
        self.source, self.root = source, inputs.plugin_folder(source)
        self._home, self._start = home or self.root, Path.cwd()
        project = Path(__file__).resolve().parents[2]
        self._ignored = [*library_folders(), *(project / name for name in PROJECT_PACKAGES)]
        self._ignored += [
            path.resolve() for path in (*map(Path, _SYSTEM), cache_folder(), *ignored)
        ]
        self._found: dict[str, tuple[Path, str | None]] = {}
        self._written: set[Path] = set()
        # Python does not see another process, or a library's native code, write a file.
        self._began, self._fresh = time.time(), set[str]()
        self._conflicts: set[str] = set()
        self._outside_fit: set[Path] = set()
        self._stage: str | None = None
        #: This callback gets each new input's name and digest.
        self.on_input: Callable[[str, str | None], None] = lambda name, digest: None
        self._is_hooked, self._thread = False, threading.local()
        self._modules = user_modules(source) if source.file else {}
        self._kept = {path: path.read_bytes() for path in self._modules.values()}

    @contextmanager
    def watching(self, stage: str | None = "") -> Iterator[None]:
        """Trace the code inside the block. A stage of None pauses; only plugins are traced."""
        if not (self._is_hooked or self.source.is_trusted):
            sys.addaudithook(self._hear)
            sys.meta_path.append(self)
            self._is_hooked = True
        before, self._stage = self._stage, stage
        try:
            yield
        finally:
            self._stage = before

    def ignore(self, path: Path) -> None:
        """Leave out a file or folder that the job's key covers in another way."""
        self._ignored.append(path.resolve())

    def add(self, given: Path) -> None:
        """Count a file or folder as an input, even if a library reads it without Python."""
        self._note(given, is_listing=given.is_dir())
        for path in sorted(given.rglob("*")) if given.is_dir() else ():
            self._note(path, is_listing=path.is_dir())

    @property
    def inputs(self) -> dict[str, str | None]:
        """The digests of the inputs, by name. Files that the job itself wrote are left out."""
        return {
            name: inputs.FRESH + digest if digest and name in self._fresh else digest
            for name, (path, digest) in sorted(self._found.items())
            if path not in self._written and (name not in self._fresh or path.exists())
        }

    def check(self) -> None:
        """Raise if the parser read a file both before and after an edit."""
        for name in sorted(self._conflicts & self.inputs.keys()):
            raise ChangedInputError(name)

    def bundle(self, secrets: Sequence[str]) -> tuple[dict[str, bytes], list[str]]:
        """The user's files that a saved model needs, by relative path, as the job read them.

        The second result lists the folders that the plugin has put on the search path.
        """
        places, folders = {self.root: Path()}, list[str]()
        for number, folder in enumerate(self._import_folders(), 1):
            is_inside = folder.is_relative_to(self.root)
            place = folder.relative_to(self.root) if is_inside else Path(f"_outside{number}")
            places[folder] = place
            folders.append(place.as_posix())
        files = {place: self._content(path) for place, path in self._modules.items()}
        for name, (path, digest) in self._found.items():
            is_scratch = path in self._written or name in self._fresh
            if not digest or is_scratch or name.endswith(inputs.LISTING):
                continue
            for folder in (base for base in places if path.is_relative_to(base)):
                inner = path.relative_to(folder)
                if path.suffix == ".py" or self._is_needed(name, path, inner, secrets):
                    files.setdefault((places[folder] / inner).as_posix(), self._content(path))
        return files, folders

    def _import_folders(self) -> list[Path]:
        known, folders = {path for path, _ in self._found.values()}, list[Path]()
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and (path := _absolute(file)) in known:
                depth = name.count(".") + (path.stem == "__init__")
                folders += path.parents[depth : depth + 1]
        return [folder for folder in dict.fromkeys(folders) if folder not in self.source.folders]

    def _is_needed(self, name: str, path: Path, inner: Path, secrets: Sequence[str]) -> bool:
        """Whether a model bundles the file: not a secret, data, or a file of the working folder."""
        if name.startswith(inputs.IN_WORKING_FOLDER) or "/." in f"/{inner.as_posix()}":
            return False
        if name.startswith(inputs.IN_HOME) and path.is_relative_to(self.root):
            return False
        content = self._kept.get(path)
        if looks_secret(path.stem) or any(
            secret and secret.encode() in (content or b"") for secret in secrets
        ):
            return False
        return path in self._outside_fit or (content is not None and len(content) < 2**20)

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> None:
        """Note a missing module, which may exist next time. This is the last finder to be asked."""
        frame = sys._getframe(1)
        while frame.f_back and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        if self._stage is not None and not self._is_ignored(Path(frame.f_code.co_filename)):
            for folder in path or sys.path:
                base = Path(folder, name.rpartition(".")[2])
                for candidate in (base.with_suffix(".py"), base / "__init__.py"):
                    self._note(candidate, is_listing=False)

    def _content(self, path: Path) -> bytes:
        if path in self._kept:
            return self._kept[path]
        content = path.read_bytes()
        for name, (found, digest) in self._found.items():
            if found == path and inputs.digest_input(name, path) != digest:
                raise ChangedInputError(name)
        return content

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or self._stage is None or getattr(self._thread, "is_busy", False):
            return
        self._thread.is_busy = True  # noting a file opens it
        try:
            given = arguments[1 if event == "os.rename" else 0]
            is_listing = event in ("os.listdir", "os.scandir")
            if not isinstance(given, (str, bytes, os.PathLike)):
                return
            path = Path(os.fsdecode(given))
            if event == "os.rename" or (event == "open" and arguments[2] & _WRITING):
                self._written.add(_absolute(path))
            elif not is_listing or self._is_users(sys._getframe(1)):
                with suppress(OSError, ValueError):
                    self._note(_source_of(path), is_listing, is_optional=event == "ctypes.dlopen")
        finally:
            self._thread.is_busy = False

    def _note(self, given: Path, is_listing: bool, is_optional: bool = False) -> None:
        path = _absolute(given)
        if path in self._written or self._is_ignored(path):
            return
        if not given.is_absolute() and given.suffix != ".py":
            name = inputs.input_name(path, self._start, inputs.IN_WORKING_FOLDER)
        else:
            name = inputs.input_name(
                path, self.root if path.is_relative_to(self.root) else self._home
            )
        if is_listing:
            name = (name if name != "." else f"../{self._home.name}") + inputs.LISTING
        digest = inputs.digest_input(name, path)
        if digest is None and (is_optional or path.is_dir()):
            return
        if self._stage != "fit":
            self._outside_fit.add(path)
        is_fresh = (
            digest
            and path.suffix != ".py"
            and self._began < path.stat().st_mtime <= time.time() + 1
        )
        was_there = name in self._found and name not in self._fresh and self._found[name][1]
        if is_fresh and not was_there:
            self._found[name] = path, digest
            self._fresh.add(name)
        elif name not in self._found:
            self._found[name] = path, digest
            self.on_input(name, digest)
            if digest and not is_listing and path.stat().st_size < _KEPT_BYTES:
                self._kept[path] = path.read_bytes()
        elif self._found[name][1] != digest and not is_listing and path.suffix != ".py":
            self._conflicts.add(name)  # a traceback or a warning reads a module again

    def _is_ignored(self, path: Path) -> bool:
        real = path.resolve()
        # Metadata belongs to an installed package, and a model hub names a blob by its content.
        is_library = real.parent.suffix in (".egg-info", ".dist-info") or bool(
            _BLOB.search(real.as_posix())
        )
        return is_library or any(real.is_relative_to(folder) for folder in self._ignored)

    def _is_users(self, frame: FrameType | None) -> bool:
        """Whether the user's code lists a folder, rather than a search for modules or packages."""
        while frame is not None:
            file = frame.f_code.co_filename
            if "importlib" in file or "pkgutil" in file:
                return False
            is_standard = file.startswith(_STANDARD_LIBRARY) and "site-packages" not in file
            if not (is_standard or file.startswith("<frozen")):
                return not self._is_ignored(Path(file))
            frame = frame.f_back
        return False


class ChangedInputError(BenchmarkError):
    """An input changed during the job, so what it has trained so far cannot be trusted."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} changed during the run. Repeat the command.")


def _absolute(path: str | Path) -> Path:
    """Return the absolute path with its links unresolved, as redirecting a link is an edit."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _source_of(path: Path) -> Path:
    """Return the source file for cached bytecode, since Python may never open the source."""
    if path.suffix == ".pyc" and path.parent.name == "__pycache__":
        return Path(importlib.util.source_from_cache(str(path)))
    return path
