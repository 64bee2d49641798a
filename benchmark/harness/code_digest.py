"""A digest of a module and of the project modules that it imports, found without running them."""

import ast
import importlib.util
from collections.abc import Iterator
from pathlib import Path

from benchmark.files import digest_json, digest_text_file
from benchmark.harness.registry import ParserSource

PROJECT_PACKAGES = ("benchmark", "parsers")


def digest_parser_code(source: ParserSource) -> str:
    """Covers the parser's own package, or the files beside it, and our two packages."""
    if source.file is None:
        return digest_module(str(source.module))
    roots = _package_roots(PROJECT_PACKAGES)
    return _digest({"": source.file}, roots, source.file.parent)


def digest_module(name: str) -> str:
    """Covers an installed module, and what it imports from its own package and from ours."""
    roots = _package_roots((*PROJECT_PACKAGES, name.partition(".")[0]))
    return _digest(dict(_locate(name, roots, None)), roots, None)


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


def _digest(pending: dict[str, Path], roots: dict[str, Path], neighbours: Path | None) -> str:
    digests: dict[str, str] = {}
    while pending:
        name, path = pending.popitem()
        digests[name] = digest_text_file(path)
        for imported in _imports(name, path):
            found = _locate(imported, roots, neighbours)
            pending.update((module, file) for module, file in found if module not in digests)
    return digest_json(digests)


def _locate(
    name: str, roots: dict[str, Path], neighbours: Path | None
) -> Iterator[tuple[str, Path]]:
    """The files that run when `name` is imported: its parent packages' and its own."""
    parts = name.split(".")
    root = roots.get(parts[0], neighbours)
    if root is None:
        return
    for depth in range(1, len(parts) + 1):
        base = root.joinpath(*parts[:depth])
        for path in (base / "__init__.py", base.parent / f"{base.name}.py"):
            if path.is_file():
                yield ".".join(parts[:depth]), path
                break


def _imports(name: str, path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return  # importing it will report the fault
    package = name.split(".") if path.name == "__init__.py" else name.split(".")[:-1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) - node.level + 1] if node.level else []
            module = [*parents, *filter(None, [node.module])]
            yield from (".".join([*module, alias.name]) for alias in node.names)
