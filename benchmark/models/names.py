"""Models that have a name: the bundled one, and ready parsers that are installed as packages."""

import json
import os
import shlex
from importlib import metadata
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.models.description import DESCRIPTION_FILE, PARSER_FOLDER
from benchmark.suggestions import suggestion, unknown_name

BUNDLED_MODEL = Path(__file__).with_name("bundled")
#: Each entry point of this group is the Path of a model's folder.
GROUP = "discourse_bench.models"
#: The packages in the repository's `models/`.
READY = ("stac", "molweni")


def model_names() -> set[str]:
    """Return the names of the bundled model and of the ready parsers, installed or not."""
    return {BUNDLED_MODEL.name, *READY, *metadata.entry_points(group=GROUP).names}


def model_folder(given: str | os.PathLike[str]) -> Path:
    """Return the folder of a model that is given by its name or its path.

    A folder that holds a model wins over a name. Any other does not: `stac/` is often the corpus.
    """
    path = Path(given).expanduser()
    name = str(path)
    if (path / DESCRIPTION_FILE).is_file() or (path / PARSER_FOLDER).is_dir():
        return path
    if name not in model_names():
        if not path.exists() and suggestion(name, model_names()):
            raise unknown_name("model", name, model_names(), "Or name a folder that `train` wrote.")
        return path
    if name == BUNDLED_MODEL.name:
        return BUNDLED_MODEL
    for entry in metadata.entry_points(group=GROUP, name=name):
        return Path(entry.load())
    raise BenchmarkError(f"The ready parser {name} is not installed. Run: {_pip_command(name)}")


def _pip_command(name: str) -> str:
    """Return the command that installs a ready parser from where discourse-bench came from."""
    origin = json.loads(
        metadata.distribution("discourse-bench").read_text("direct_url.json") or "{}"
    )
    if "vcs_info" in origin:
        url = f"git+{origin['url']}@{origin['vcs_info']['commit_id']}#subdirectory=models/{name}"
        return f"pip install {shlex.quote(url)}"
    if "dir_info" in origin:
        return f"pip install {shlex.quote(origin['url'])}/models/{name}"
    return f"pip install ./models/{name} (in a clone of the repository)"
