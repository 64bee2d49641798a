"""Parsers by name, from entry points, or as `path/to/file.py:Class`. Nothing is imported early."""

import importlib
import importlib.util
import sys
from importlib.metadata import entry_points
from inspect import isabstract
from pathlib import Path
from types import ModuleType
from typing import TypeGuard

from pydantic import BaseModel

from benchmark.errors import BenchmarkError
from benchmark.harness.shadowing import PARSERS_PACKAGE, shadowing_path
from benchmark.messages import suggestion, unknown_name
from benchmark.parser import Card, Parser, Settings

ENTRY_POINT_GROUP = "discourse_bench.parsers"


class NoSuchClassError(BenchmarkError):
    """The user named a class that the file does not have."""


class ParserSource(BaseModel):
    """Where a parser's class is: in an installed module, or in a file."""

    name: str
    attribute: str
    module: str | None = None
    file: Path | None = None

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
    def origin(self) -> str:
        """For messages."""
        return f"{self.file or self.module}:{self.attribute}"

    def load(self) -> type[Parser]:
        """Import the class. A plugin may raise anything here."""
        if shadowing_path() is None:
            # Before a plugin's folder joins the path, where it may have a `parsers` of its own.
            importlib.import_module(PARSERS_PACKAGE)
        sys.path += [str(folder) for folder in self.folders if str(folder) not in sys.path]
        module = _import_file(self) if self.file else importlib.import_module(str(self.module))
        found = getattr(module, self.attribute, None)
        if not _is_parser(found):
            raise self._no_such_class(module)
        if missing := sorted(found.__abstractmethods__):
            raise TypeError(f"{self.attribute} must define {' and '.join(missing)}.")
        for name, kind in (("settings", Settings), ("card", Card)):
            if not isinstance(getattr(found, name), kind):
                raise TypeError(
                    f"{self.attribute}.{name} must be an instance of benchmark.{kind.__name__}, "
                    f"as in `{name} = {kind.__name__}()`."
                )
        return found

    def _no_such_class(self, module: ModuleType) -> Exception:
        names = [n for n, one in vars(module).items() if _is_parser(one) and not isabstract(one)]
        message = (
            f"{self.file.name if self.file else self.module} has no subclass of benchmark.Parser "
            f"named {self.attribute}.{suggestion(self.attribute, names)} "
            "Check the name and the base class."
        )
        # A wrong entry point is the plugin's fault, and must not stop --all.
        return NoSuchClassError(message) if self.file else ImportError(message)


def registered_parsers() -> list[ParserSource]:
    """Every installed parser. Two may share a name if they declare different tasks."""
    points = {(point.name, point.value): point for point in entry_points(group=ENTRY_POINT_GROUP)}
    if not points:
        raise BenchmarkError("No parser is registered. Install the project first: `pip install .`")
    return [
        ParserSource(name=point.name, module=point.module, attribute=point.attr or "")
        for _, point in sorted(points.items())
    ]


def find_parsers(reference: str) -> list[ParserSource]:
    """What a `--parser` value may mean; the task picks among several."""
    file, _, attribute = reference.rpartition(":")
    registered = registered_parsers()
    if reference.removesuffix(":").endswith(".py"):
        raise BenchmarkError(f"Name the class too, as in {reference.removesuffix(':')}:MyParser.")
    if file.endswith(".py"):
        path = Path(file)
        if not path.is_file():
            guess = suggestion(file, map(str, path.parent.glob("*.py")))
            raise BenchmarkError(f"There is no file {file}.{guess} Write path/to/file.py:Class.")
        source = ParserSource(name=attribute, attribute=attribute, file=path.resolve())
        for other in registered:
            if other.name == source.name:
                raise name_clash(other, source)
        return [source]
    matches = [source for source in registered if source.name == reference]
    if not matches:
        names = {source.name for source in registered}
        raise unknown_name("parser", reference, names, "Or write path/to/file.py:Class.")
    return matches


def name_clash(first: ParserSource, second: ParserSource) -> BenchmarkError:
    """Their results would share a row."""
    return BenchmarkError(
        f"Two parsers are named {first.name}: {first.origin} and {second.origin}. "
        "Rename or uninstall one."
    )


def can_save(parser_class: type[Parser]) -> bool:
    """Whether the class has both a `save` and a `load` of its own."""
    return saving_methods(parser_class) == {"save", "load"}


def saving_methods(parser_class: type[Parser]) -> set[str]:
    """Those of `save` and `load` that the class offers."""
    inherited = {
        name
        for base in parser_class.__mro__[: parser_class.__mro__.index(Parser)]
        for name in vars(base)
    }
    return {"save", "load"} & inherited


def _is_parser(value: object) -> TypeGuard[type[Parser]]:
    return isinstance(value, type) and issubclass(value, Parser)


def _import_file(source: ParserSource) -> ModuleType:
    """Under its own name, so that relative imports work and a parser's workers can find it."""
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
    # Not through the bytecode cache, which misses an edit of equal length within one second.
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module
