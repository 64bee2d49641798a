"""Finds a parser by its registered name, as `path/to/file.py:Class`, or by its class."""

import importlib
import importlib.util
import logging
import sys
from importlib.metadata import EntryPoint, entry_points
from inspect import isabstract
from pathlib import Path
from types import ModuleType
from typing import Any, TypeGuard

from pydantic import BaseModel, Field

from benchmark.errors import BenchmarkError
from benchmark.parser import Card, Parser, Settings
from benchmark.suggestions import suggestion, unknown_name

ENTRY_POINT_GROUP = "discourse_bench.parsers"
PARSERS_PACKAGE = "parsers"
_OURS = Path(__file__).resolve().parents[2] / PARSERS_PACKAGE

log = logging.getLogger(__name__)


class NoSuchClassError(BenchmarkError):
    """The user named a class that the file does not have."""


class ParserSource(BaseModel):
    """Where a parser's class is: in an installed module, in a file, or only in this process."""

    name: str
    attribute: str
    module: str | None = None
    file: Path | None = None
    #: The requirement that pip takes for an installed plugin, as NAME==VERSION.
    package: str | None = None
    #: A class of a notebook or a script, which no other process can import.
    local_class: type[Parser] | None = Field(None, exclude=True)

    @property
    def folders(self) -> list[Path]:
        """Where a parser file's own imports are: beside it, or beside the package around it."""
        folders = [self.file.parent] if self.file else []
        while folders and (folders[-1] / "__init__.py").is_file():
            folders.append(folders[-1].parent)
        return folders[:1] + folders[1:][-1:]

    @property
    def relative_file(self) -> Path:
        """The parser's file, with the packages around it."""
        assert self.file is not None
        return self.file.relative_to(self.folders[-1])

    @property
    def is_built_in(self) -> bool:
        return str(self.module).startswith(f"{PARSERS_PACKAGE}.")

    @property
    def is_trusted(self) -> bool:
        """Whether the class is built in or already imported, and so can be read in this process."""
        return self.is_built_in or self.local_class is not None

    @property
    def origin(self) -> str:
        """Where the class comes from, as messages show it."""
        return f"{self.file or self.module or 'this process'}:{self.attribute}"

    def load(self) -> type[Parser]:
        """Import the class. A plugin may raise anything here."""
        found = self.local_class or self._import()
        if missing := sorted(found.__abstractmethods__):
            raise TypeError(f"{self.attribute} must define {' and '.join(missing)}.")
        for name, kind in (("settings", Settings), ("card", Card)):
            if not isinstance(getattr(found, name), kind):
                raise TypeError(
                    f"{self.attribute}.{name} must be an instance of benchmark.{kind.__name__}, "
                    f"as in `{name} = {kind.__name__}()`."
                )
        return found

    def _import(self) -> type[Parser]:
        if shadowing_path() is None:
            # Before a plugin's folder joins the path, where it may have a `parsers` of its own.
            importlib.import_module(PARSERS_PACKAGE)
        sys.path += [str(folder) for folder in self.folders if str(folder) not in sys.path]
        module = _import_file(self) if self.file else importlib.import_module(str(self.module))
        if _is_parser(found := getattr(module, self.attribute, None)):
            return found
        names = [
            name
            for name, value in vars(module).items()
            if _is_parser(value) and not isabstract(value)
        ]
        message = (
            f"{self.file.name if self.file else self.module} has no subclass of benchmark.Parser "
            f"named {self.attribute}.{suggestion(self.attribute, names)} "
            "Check the name and the base class."
        )
        # A wrong entry point is the plugin's fault, and must not stop --all.
        raise NoSuchClassError(message) if self.file else ImportError(message)


def registered_parsers() -> list[ParserSource]:
    """Every installed parser. Two may share a name if they declare different tasks."""
    points = {(point.name, point.value): point for point in entry_points(group=ENTRY_POINT_GROUP)}
    if not points:
        raise BenchmarkError("No parser is registered. Install the project first: `pip install .`")
    return [
        ParserSource(
            name=point.name,
            module=point.module,
            attribute=point.attr or "",
            package=_package(point),
        )
        for _, point in sorted(points.items())
    ]


def _package(point: EntryPoint) -> str | None:
    is_ours = point.module.startswith(f"{PARSERS_PACKAGE}.")
    return None if is_ours or not point.dist else f"{point.dist.name}=={point.dist.version}"


def find_parsers(reference: str | type[Parser]) -> list[ParserSource]:
    """The parsers that a `--parser` value or a class may mean. The task picks among several."""
    if isinstance(reference, type):
        return _find_class(reference)
    file, _, attribute = reference.rpartition(":")
    registered = registered_parsers()
    if reference.removesuffix(":").endswith(".py"):
        raise BenchmarkError(f"Name the class too, as in {reference.removesuffix(':')}:MyParser.")
    if file.endswith(".py"):
        path = Path(file)
        if not path.is_file():
            guess = suggestion(file, map(str, path.parent.glob("*.py")))
            raise BenchmarkError(f"There is no file {file}.{guess} Write path/to/file.py:Class.")
        return _unregistered(attribute, file=path.resolve())
    matches = [source for source in registered if source.name == reference]
    if not matches:
        names = {source.name for source in registered}
        raise unknown_name("parser", reference, names, "Or write path/to/file.py:Class.")
    return matches


def shadowing_path() -> Path | None:
    """The file or folder that `import parsers` would find in place of ours."""
    spec = importlib.util.find_spec(PARSERS_PACKAGE)
    places = [*(spec.submodule_search_locations or [str(spec.origin)])] if spec else []
    found = Path(places[0]).resolve() if places else _OURS
    return None if found == _OURS.resolve() else found


def check_not_shadowed(is_needed: bool) -> None:
    """Raise if the built-in parsers are shadowed and needed, and warn if they are only shadowed."""
    if path := shadowing_path():
        message = (
            f"{path} shadows discourse-bench's own package `{PARSERS_PACKAGE}`, which holds the "
            "built-in parsers. Use the console script `discourse-bench` in place of `python -m "
            f"benchmark`, with {path.parent} off PYTHONPATH, or rename {path.name}."
        )
        if is_needed:
            raise BenchmarkError(message)
        log.warning("%s", message)


def name_clash(first: ParserSource, second: ParserSource) -> BenchmarkError:
    """The error for two parsers with one name, whose results would share a row."""
    return BenchmarkError(
        f"Two parsers are named {first.name}: {first.origin} and {second.origin}. "
        "Rename or uninstall one."
    )


def can_save(parser_class: type[Parser]) -> bool:
    """Whether the class has both a `save` and a `load` of its own."""
    return saving_methods(parser_class) == {"save", "load"}


def saving_methods(parser_class: type[Parser]) -> set[str]:
    """Which of the methods `save` and `load` the class offers."""
    inherited = {
        name
        for base in parser_class.__mro__[: parser_class.__mro__.index(Parser)]
        for name in vars(base)
    }
    return {"save", "load"} & inherited


def _find_class(parser_class: type[Parser]) -> list[ParserSource]:
    name, home = parser_class.__name__, parser_class.__module__
    module = sys.modules.get(home)
    file = Path(getattr(module, "__file__", None) or "")
    # Importing a script again would start its run again.
    if (
        getattr(module, name, None) is not parser_class
        or home == "__main__"
        or file.suffix != ".py"
    ):
        return _unregistered(name, local_class=parser_class)
    registered = [
        source
        for source in registered_parsers()
        if (source.module, source.attribute) == (home, name)
    ]
    return registered[:1] or _unregistered(name, file=file.resolve())


def _unregistered(name: str, **place: Any) -> list[ParserSource]:
    source = ParserSource(name=name, attribute=name, **place)
    for other in (known for known in registered_parsers() if known.name == name):
        raise name_clash(other, source)
    return [source]


def _is_parser(value: object) -> TypeGuard[type[Parser]]:
    return isinstance(value, type) and issubclass(value, Parser)


def _import_file(source: ParserSource) -> ModuleType:
    """Import the file under its own name, so that relative imports and worker processes work."""
    path, name = source.file, ".".join(source.relative_file.with_suffix("").parts)
    assert path is not None
    try:
        found = importlib.util.find_spec(name)
    except (ModuleNotFoundError, ValueError):
        found = None
    if not (found and found.origin and Path(found.origin).resolve() == path):
        name = f"_plugin_{path.stem}"  # parsers.py or json.py must not displace the real module
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None, "a .py file always has a loader"
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Skip the bytecode cache, which misses an edit of equal length within one second.
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module
