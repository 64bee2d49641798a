"""Saving and loading of the built-in parsers, under a versioned JSON file."""

import json
import shutil
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from benchmark import BenchmarkError, Parser

FORMAT_VERSION = 1
FILE_NAME = "parser.json"
#: A model that has arrays keeps them in this file, beside FILE_NAME.
WEIGHTS_FILE = "weights.safetensors"

P = TypeVar("P", bound=Parser)


def _class_name(parser_class: type[Parser]) -> str:
    return f"{parser_class.__module__}:{parser_class.__qualname__}"


def write_state(parser: Parser, folder: Path, state: dict[str, Any]) -> None:
    """Store the parser's class, its settings and whatever else it learned that fits in JSON."""
    content = {
        "format_version": FORMAT_VERSION,
        "class": _class_name(type(parser)),
        "settings": parser.settings.without_secrets(),
        "state": state,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FILE_NAME).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read_state(parser_class: type[P], folder: Path) -> tuple[P, dict[str, Any]]:
    """An untrained parser with the stored settings, and the state to fill it with."""
    path = folder / FILE_NAME
    try:
        content = json.loads(path.read_bytes())
        version = content["format_version"]
        if version > FORMAT_VERSION:
            raise BenchmarkError(
                f"{path} has model format {version}, newer than this release reads. "
                "Upgrade discourse-bench."
            )
        # Ignore the module's name, which depends on whether a plugin is installed or a file.
        if str(content["class"]).rpartition(":")[2] != parser_class.__qualname__:
            raise BenchmarkError(f"{folder} holds a {content['class']}. Load it with that class.")
        return parser_class(**content["settings"]), content["state"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BenchmarkError(
            f"{path} is missing or damaged ({error}). Name a folder that `save` wrote, "
            "or train the model again."
        ) from error


class SavedParser(Parser):
    """A parser whose model is the JSON of some attributes, and perhaps arrays."""

    #: The attributes that `fit` sets, and that a saved model keeps as JSON.
    state_names: ClassVar[tuple[str, ...]] = ()

    def save(self, folder: Path) -> None:
        write_state(self, Path(folder), {name: getattr(self, name) for name in self.state_names})
        self.save_weights(Path(folder))
        for weights in Path(folder).rglob("*.safetensors"):  # the library ignores the umask
            shutil.copymode(Path(folder, FILE_NAME), weights)

    @classmethod
    def load(cls, folder: Path) -> Self:
        parser, state = read_state(cls, Path(folder))
        vars(parser).update(state)
        parser.load_weights(Path(folder))
        return parser

    def save_weights(self, folder: Path) -> None:
        """Write whatever does not fit in JSON."""

    def load_weights(self, folder: Path) -> None:
        """Read what `save_weights` wrote. The attributes of `state_names` are already set."""

    def parameter_count(self) -> int:
        return 0
