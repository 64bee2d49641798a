"""Profiles: data files that give every parser the same examples and the same encoder."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from benchmark.data.reading import read_text
from benchmark.errors import BenchmarkError
from benchmark.suggestions import describe_invalid, unknown_name
from benchmark.tasks import DEFAULT_TASK, get_task, is_sample
from benchmark.tasks.registry import task_groups
from benchmark.tasks.splits import Caps

PROFILE_FOLDER = Path(__file__).parent
DEFAULT_PROFILE = "quick"
SAMPLE_PROFILE = "sample"
READY_PROFILE = "ready"


class TaskProfile(BaseModel):
    """A profile's choices for one task."""

    model_config = ConfigDict(extra="forbid")

    corpora: list[str]
    encoder: str
    #: The most examples per corpus, by split.
    caps: Caps = {}
    #: If given, these seeds replace the profile's.
    seeds: list[int] = []
    #: Unless a run names its corpora, only these parsers are tested across them. None means all.
    cross_domain: list[str] | None = None
    #: Whether training also gets resegmented copies of its examples, as with --resegment.
    resegment: bool = False
    parsers: dict[str, dict[str, Any]] = {}
    #: Settings on top of `parsers`, by training corpus and then by parser.
    per_corpus: dict[str, dict[str, dict[str, Any]]] = {}


class Profile(BaseModel):
    """The content of a profile's file, and its name."""

    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    name: str
    seeds: list[int] = Field([1], min_length=1)
    #: Cross-validate with so many folds, in place of the fixed splits and the seeds.
    folds: int | None = Field(None, ge=2)
    #: This note is printed above the profile's tables.
    note: str = ""
    tasks: dict[str, TaskProfile]

    def for_task(self, task: str) -> TaskProfile:
        """The section for a task. A built-in profile makes one up for a plugin's task."""
        if task not in self.tasks and (PROFILE_FOLDER / f"{self.name}.toml").is_file():
            names = [corpus.name for corpus in get_task(task).corpora()]
            fitting = [name for name in names if is_sample(name) == (self.name == SAMPLE_PROFILE)]
            usual = {"corpora": fitting or names, "encoder": self.tasks[DEFAULT_TASK].encoder}
            return TaskProfile.model_validate(
                {**usual, **get_task(task).profiles.get(self.name, {})}
            )
        if task not in self.tasks:
            raise BenchmarkError(f"Profile {self.name} needs a [tasks.{task}] section. Add one.")
        return self.tasks[task]


def load_profile(name_or_file: str) -> Profile:
    """A built-in profile by name, or a user's own `.toml` file."""
    built_in = _built_in_files()
    path = built_in.get(name_or_file, Path(name_or_file))
    if path.suffix.lower() != ".toml":
        raise unknown_name("profile", name_or_file, built_in, "Or name a .toml file.")
    if name_or_file not in built_in and path.stem in built_in:
        raise BenchmarkError(
            f"{path} has the name of a built-in profile, so their results would mix. Rename it."
        )
    try:
        return Profile.model_validate({**_read(path), "name": path.stem})
    except tomllib.TOMLDecodeError as error:
        raise BenchmarkError(f"{path} is not valid TOML: {error}. Correct it there.") from error
    except ValidationError as error:
        raise BenchmarkError(f"{path}: {describe_invalid(error)}. Correct it there.") from error


def _built_in_files() -> dict[str, Path]:
    return {path.stem: path for path in PROFILE_FOLDER.glob("*.toml")}


def _read(path: Path) -> dict[str, Any]:
    """The file's content, on top of that of the built-in profile that it `extends`."""
    content = _with_groups_resolved(tomllib.loads(read_text(path)))
    if (base := content.pop("extends", None)) is None:
        return content
    if str(base) not in _built_in_files():
        raise unknown_name(f"profile to extend in {path}", str(base), _built_in_files())
    return dict(_merged(_read(_built_in_files()[base]), content))


def _with_groups_resolved(content: dict[str, Any]) -> dict[str, Any]:
    """Apply a section such as [tasks.disrpt] to each of its tasks. A narrower section wins."""
    sections = content.get("tasks")
    if not isinstance(sections, dict):
        return content
    groups, resolved = task_groups(), dict[str, Any]()
    for name in (*groups, *(name for name in sections if name not in groups)):
        for task in groups.get(name, [name]) if name in sections else ():
            resolved[task] = _merged(resolved.get(task), sections[name])
    return content | {"tasks": resolved}


def _merged(wide: Any, narrow: Any) -> Any:
    if isinstance(wide, dict) and isinstance(narrow, dict):
        return wide | {key: _merged(wide.get(key), value) for key, value in narrow.items()}
    return narrow
