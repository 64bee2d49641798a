"""A digest of a module and of the project modules that it imports, found without running them."""

import ast
import importlib.util
import site
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from benchmark.files import digest_json
from benchmark.plugins.registry import ParserSource

PROJECT_PACKAGES = ("benchmark", "parsers")
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_NEVER_TRUE = ("TYPE_CHECKING", "typing.TYPE_CHECKING")


def digest_parser_code(source: ParserSource) -> str:
    """A digest of the code that a parser imports from this project, its package or user files."""
    if source.local_class is not None:  # its imports are unknown, so no two digests match
        return digest_json(uuid.uuid4().hex)
    if source.file is None:
        return digest_module(str(source.module))
    return _digest(_modules_of_file(source))


@lru_cache(maxsize=1024)
def digest_code(content: bytes) -> str:
    """A digest of Python source, without its comments, layout and docstrings."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):
        return digest_json(content.hex())
    if b"__doc__" not in content and b"getdoc" not in content:  # a prompt may be a docstring
        for node in _statements(tree):
            if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
                node.body = node.body[1:]
    return digest_json(ast.unparse(tree))


def library_folders() -> list[Path]:
    """Where Python and the installed libraries are."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]


def user_modules(source: ParserSource) -> dict[str, Path]:
    """A parser file and the user's modules that it imports, as they would lie in one folder."""
    root, parser_file = source.folders[-1], source.relative_file
    files = {
        (package / "__init__.py").as_posix(): root / package / "__init__.py"
        for package in parser_file.parents[:-1]
    }
    for name, path in _modules_of_file(source).items():
        parts = name.split(".")
        if parts[0] in PROJECT_PACKAGES:
            continue
        folders = parts if name and path.name == "__init__.py" else parts[:-1]
        place = Path(*folders, path.name)
        is_beside = path == source.folders[0] / place
        files[(parser_file.parent / place if is_beside else place).as_posix()] = path
    return files


def digest_module(name: str) -> str:
    """A digest of an installed module, and of what it imports from its own package and ours."""
    roots = _package_roots((*PROJECT_PACKAGES, name.partition(".")[0]))
    return _digest(_with_imports(dict(_locate(name, roots, [])), roots, []))


def _modules_of_file(source: ParserSource) -> dict[str, Path]:
    assert source.file is not None
    folders, pending = _user_folders(source), {"": source.file}
    dotted = source.relative_file.with_suffix("").parts
    if len(dotted) > 1 and dotted[0] not in PROJECT_PACKAGES:  # its relative imports need its name
        pending |= _locate(".".join(dotted), {}, source.folders[-1:])
    return _with_imports(pending, _package_roots(PROJECT_PACKAGES), folders)


def _user_folders(source: ParserSource) -> list[Path]:
    """Where a parser file's imports can come from, other than Python and installed libraries."""
    libraries = library_folders()
    folders = dict.fromkeys([*(Path(entry).resolve() for entry in sys.path), *source.folders])
    return [
        folder
        for folder in folders
        if not any(folder.is_relative_to(library) for library in libraries)
    ]


def _package_roots(packages: tuple[str, ...]) -> dict[str, Path]:
    """The folder that contains each top-level package or module."""
    roots = {}
    for name in packages:
        spec = importlib.util.find_spec(name)
        if spec is not None and spec.submodule_search_locations:
            roots[name] = Path(next(iter(spec.submodule_search_locations))).parent
        elif spec is not None and spec.origin:
            roots[name] = Path(spec.origin).parent
    return roots


def _digest(modules: dict[str, Path]) -> str:
    return digest_json({name: digest_code(path.read_bytes()) for name, path in modules.items()})


def _with_imports(
    pending: dict[str, Path], roots: dict[str, Path], folders: list[Path]
) -> dict[str, Path]:
    modules: dict[str, Path] = {}
    seen: set[str] = set()
    while pending:
        name, path = pending.popitem()
        modules[name] = path
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        fresh = sorted(_imports(package, path.read_bytes()) - seen)
        seen.update(fresh)
        for imported in fresh:
            found = _locate(imported, roots, folders)
            pending.update((module, file) for module, file in found if module not in modules)
    return modules


def _locate(name: str, roots: dict[str, Path], folders: list[Path]) -> Iterator[tuple[str, Path]]:
    """The files that run when `name` is imported: its parent packages' and its own."""
    parts = name.split(".")
    places = [roots[parts[0]]] if parts[0] in roots else folders
    for depth in range(1, len(parts) + 1):
        bases = [place.joinpath(*parts[:depth]) for place in places]
        paths = (
            path
            for base in bases
            for path in (base / "__init__.py", base.parent / f"{base.name}.py")
        )
        if path := next(filter(Path.is_file, paths), None):
            yield ".".join(parts[:depth]), path


@lru_cache(maxsize=1024)
def _imports(package: str, content: bytes) -> frozenset[str]:
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):
        return frozenset()  # importing it will report the fault
    names: set[str] = set()
    for node in _statements(tree):
        if isinstance(node, ast.If) and _is_type_checking(node.test):
            node.body = []  # it never runs
        elif isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = package.split(".") if package and node.level else []
            module = [*parts[: len(parts) - node.level + 1], *filter(None, [node.module])]
            names.update(".".join([*module, alias.name]) for alias in node.names)
    return frozenset(names)


def _is_type_checking(test: ast.expr) -> bool:
    return isinstance(test, (ast.Name, ast.Attribute)) and ast.unparse(test) in _NEVER_TRUE


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and all the statements in it. Skipping expressions saves most of the time."""
    yield node
    for block in ("body", "handlers", "cases", "orelse", "finalbody"):
        for statement in getattr(node, block, ()):
            yield from _statements(statement)
