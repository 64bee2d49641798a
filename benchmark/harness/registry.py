"""Parsers by name, from entry points, or as `path/to/file.py:Class`. Nothing is imported early."""

import importlib
import importlib.util
import sys
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel

from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.messages import unknown_name
from benchmark.parser import Card, Parser, Settings

ENTRY_POINT_GROUP = "discourse_bench.parsers"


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

    def inspect(self) -> type[Parser]:
        """Like `load`, but forgets the file's helpers: another parser may use their names."""
        path, modules = list(sys.path), set(sys.modules)
        try:
            return self.load()
        finally:
            added = {Path(entry) for entry in sys.path if entry not in path}
            sys.path[:] = path
            for name in sys.modules.keys() - modules:
                top = name.partition(".")[0]
                if any((f / top).is_dir() or (f / f"{top}.py").is_file() for f in added):
                    del sys.modules[name]

    def load(self) -> type[Parser]:
        """Import the class. A plugin may raise anything here."""
        sys.path += [str(folder) for folder in self.folders if str(folder) not in sys.path]
        module = _import_file(self.file) if self.file else importlib.import_module(str(self.module))
        found = getattr(module, self.attribute, None)
        if not (isinstance(found, type) and issubclass(found, Parser)):
            raise BenchmarkError(
                f"{self.file.name if self.file else self.module} has no subclass of "
                f"benchmark.Parser named {self.attribute}. Check the name and the base class."
            )
        for name, kind in (("settings", Settings), ("card", Card)):
            if not isinstance(getattr(found, name), kind):
                raise TypeError(
                    f"{self.attribute}.{name} must be an instance of benchmark.{kind.__name__}, "
                    f"as in `{name} = {kind.__name__}()`."
                )
        return found


def registered_parsers() -> list[ParserSource]:
    """Every installed parser. Two may share a name if they declare different tasks."""
    points = {(point.name, point.value): point for point in entry_points(group=ENTRY_POINT_GROUP)}
    if not points:
        raise BenchmarkError("No parser is registered. Install the project first: `pip install .`")
    return [
        ParserSource(name=point.name, module=point.module, attribute=point.attr)
        for _, point in sorted(points.items())
    ]


def find_parsers(reference: str) -> list[ParserSource]:
    """What a `--parser` value may mean; the task picks among several."""
    file, _, attribute = reference.rpartition(":")
    if file.endswith(".py"):
        if not Path(file).is_file():
            raise BenchmarkError(f"There is no file {file}. Write --parser path/to/file.py:Class.")
        return [ParserSource(name=attribute, attribute=attribute, file=Path(file).resolve())]
    registered = registered_parsers()
    matches = [source for source in registered if source.name == reference]
    if not matches:
        names = {source.name for source in registered}
        raise unknown_name("parser", reference, names, "Or write path/to/file.py:Class.")
    return matches


def can_save(parser_class: type[Parser]) -> bool:
    """Whether the class has both a `save` and a `load` of its own."""
    inherited = {
        name
        for base in parser_class.__mro__[: parser_class.__mro__.index(Parser)]
        for name in vars(base)
    }
    return {"save", "load"} <= inherited


def _import_file(path: Path) -> ModuleType:
    # Under its own name, a plugin called parsers.py or json.py would displace the real module.
    name = f"_plugin_{path.stem}_{digest_json(str(path))[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None, "a .py file always has a loader"
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Not through the bytecode cache, which misses an edit of equal length within one second.
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module
