"""Keeps the import paths of release 0.1.0 working. `names.toml` says where each has gone."""

import importlib
import importlib.util
import sys
import tomllib
from collections.abc import Callable
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_PACKAGES = ("benchmark", "parsers")


def forward_old_modules() -> None:
    """From now on, a module that has moved can be imported by its old name."""
    sys.meta_path.append(_OldModules())


def forwarding(module: str) -> Callable[[str], Any]:
    """A `__getattr__` that finds the names that the module once had."""

    def find(name: str) -> Any:
        if (place := _place(module, name)) is None:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(*place)

    return find


def successors(imported: str) -> list[str]:
    """The dotted name of an import, and the modules that stand behind it if it is an old one."""
    modules = _names()["modules"]
    if imported.startswith("benchmark.tasks.") or imported.partition(".")[0] not in _PACKAGES:
        return [imported]
    return [imported, *(modules.get(imported) or modules.get(imported.rpartition(".")[0], ()))]


class _OldModule(ModuleType):
    """Reads and sets the names where they are now."""

    def __getattr__(self, name: str) -> Any:
        return forwarding(self.__name__)(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if place := _place(self.__name__, name):
            setattr(*place, value)
        else:
            super().__setattr__(name, value)


class _OldModules:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_old = name.partition(".")[0] in _PACKAGES and name in _names()["modules"]
        return ModuleSpec(name, self, is_package=True) if is_old else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        return


def _place(module: str, name: str) -> tuple[ModuleType, str] | None:
    # `from package import module` asks here first, perhaps in the middle of another import.
    if name.startswith("_") or importlib.util.find_spec(f"{module}.{name}"):
        return None
    wanted = _names()["renamed"].get(f"{module}.{name}", name)
    homes = map(importlib.import_module, _names()["modules"].get(module, ()))
    return next(((home, wanted) for home in homes if wanted in vars(home)), None)


@cache
def _names() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
