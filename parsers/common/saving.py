"""Saving and loading of the built-in parsers, under a versioned JSON file."""

import json
import shutil
from pathlib import Path
from typing import ClassVar, Self

from benchmark import BenchmarkError, Parser

FORMAT_VERSION = 1
FILE_NAME = "parser.json"
#: A model that has arrays keeps them in this file, beside FILE_NAME.
WEIGHTS_FILE = "weights.safetensors"


class SavedParser(Parser):
    """A parser whose model is the JSON of some attributes, and perhaps arrays."""

    #: The attributes that `fit` sets, and that a saved model keeps as JSON.
    state_names: ClassVar[tuple[str, ...]] = ()

    def save(self, folder: Path) -> None:
        folder = Path(folder)
        content = {
            "format_version": FORMAT_VERSION,
            "class": f"{type(self).__module__}:{type(self).__qualname__}",
            "settings": self.settings.without_secrets(),
            "state": {name: getattr(self, name) for name in self.state_names},
        }
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILE_NAME).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
        self.save_weights(folder)
        for weights in folder.rglob("*.safetensors"):  # safetensors ignores the umask
            shutil.copymode(folder / FILE_NAME, weights)

    @classmethod
    def load(cls, folder: Path) -> Self:
        folder = Path(folder)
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
            saved_class = str(content["class"])
            if saved_class.rpartition(":")[2] != cls.__qualname__:
                raise BenchmarkError(f"{folder} holds a {saved_class}. Load it with that class.")
            parser, state = cls(**content["settings"]), content["state"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BenchmarkError(
                f"{path} is missing or damaged ({error}). Name a folder that `save` wrote, "
                "or train the model again."
            ) from error
        vars(parser).update(state)
        parser.load_weights(folder)
        return parser

    def save_weights(self, folder: Path) -> None:
        """Write whatever does not fit in JSON."""

    def load_weights(self, folder: Path) -> None:
        """Read what `save_weights` wrote. The attributes of `state_names` are already set."""

    def parameter_count(self) -> int:
        return 0
