"""A corpus as a task's `corpora.toml` describes it: its terms of use and its splits' files."""

import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, InstanceOf, model_validator

from benchmark.data.readers.options import ReadOptions
from benchmark.errors import BenchmarkError
from benchmark.suggestions import unknown_name

SPLITS = ("train", "dev", "test")


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class PinnedFile(_Entry):
    """A file at one commit of a GitHub repository."""

    repository: str
    commit: str
    path: str
    size: int | None = None
    sha256: str | None = None
    #: Git's hash of the file, which is checked where no SHA-256 is known.
    git_blob: str | None = None
    #: Advice for users who cannot download the file.
    advice: str = ""

    @model_validator(mode="after")
    def _has_digest(self) -> Self:
        if not (self.sha256 or self.git_blob):
            raise ValueError(f"{self.path} needs a sha256 or a git_blob")
        return self

    @property
    def location(self) -> str:
        """The file's relative path in a mirror, in the cache and upstream."""
        return f"{self.repository}/{self.commit}/{self.path}"


class SplitSource(_Entry):
    """A file, and which of its examples belong to the split."""

    file: PinnedFile | None = None
    #: A file that comes with the task, relative to its `corpora.toml`.
    bundled: Path | None = None
    #: A user's own file.
    path: Path | None = None
    ids: tuple[str, ...] | None = None
    except_ids_of: str | None = None
    drop_repeats: bool = False
    #: For tasks with file formats of their own: the split's files, by their suffix.
    layers: dict[str, "SplitSource"] = {}


class Corpus(_Entry):
    """A corpus and its terms of use."""

    name: str
    description: str
    licence: str
    citation: str
    #: Corpora of one domain count as in domain for each other.
    domain: str
    #: A note in Markdown, printed under the tables of scores on this corpus.
    caveat: str = ""
    #: The corpus's name in headings, if that differs from `name`.
    title: str = ""
    #: Whether so many examples nearly repeat another that they must be resampled in groups.
    has_near_repeats: bool = False
    #: The field whose value keeps examples in one fold, as a game's name does.
    group: str = "id"
    #: The size of a dialogue's units, which --resegment changes to the other.
    units: Literal["clauses", "messages"] = "messages"
    #: Whether its licence lets a page quote its text.
    may_be_quoted: bool = False
    stray_labels: tuple[str, ...] = ()
    #: The tasks that the corpus is labelled for. For a user's folder, only its files show them.
    tasks: tuple[str, ...] = ()
    #: Whether its licence keeps some of its text from being published.
    is_masked: bool = False
    #: For a user's own corpus: its folder, or its one file.
    folder: Path | None = None
    #: Whether one file holds the whole corpus. That file then counts as the training file.
    is_undivided: bool = False
    #: The extra fields that `predict` may see.
    inputs: tuple[str, ...] = ()
    reading: InstanceOf[ReadOptions] = ReadOptions()
    splits: dict[str, SplitSource]

    @property
    def holds_dev_out(self) -> bool:
        """Whether a part of the training file has to serve as dev."""
        return "train" in self.splits and "dev" not in self.splits

    @property
    def all_splits(self) -> list[str]:
        """The splits that have a file, and dev if it is held out from train."""
        return [
            split
            for split in SPLITS
            if split in self.splits or (split == "dev" and self.holds_dev_out)
        ]

    @property
    def pooled_splits(self) -> list[str]:
        """The splits that cross-validation puts together."""
        return [split for split in ("train", "test") if split in self.splits]

    @property
    def files(self) -> list[PinnedFile]:
        """The files that have to be downloaded. The bundled sample has none."""
        sources = [
            source for split in self.splits.values() for source in (split, *split.layers.values())
        ]
        return list(dict.fromkeys(source.file for source in sources if source.file))

    def stored_split(self, split: str) -> str:
        """The name of the split whose file holds the examples of `split`."""
        return "train" if split == "dev" and self.holds_dev_out else split

    def source(self, split: str) -> SplitSource:
        """Where a split comes from."""
        if self.is_undivided and split == "test":
            raise BenchmarkError(
                f"{self.folder} has no splits. Pass --folds 5 to cross-validate on it, or put it "
                "into a folder under the name test."
            )
        if self.folder and split in SPLITS and split not in self.splits:
            suffix = next((key for source in self.splits.values() for key in source.layers), "json")
            raise BenchmarkError(
                f"{self.folder} has no {split} file. Add one, as {split}.{suffix}."
            )
        if split not in self.splits:
            raise unknown_name(f"split of {self.name}", split, self.splits)
        return self.splits[split]


def read_manifest(path: Path, task: str) -> list[Corpus]:
    """The corpora of a `corpora.toml`. They are labelled for `task`, unless they name others."""
    manifest = tomllib.loads(path.read_text(encoding="utf-8"))
    for entry in manifest["corpora"].values():
        entry["reading"] = ReadOptions(**entry.get("reading", {}))
        for split in entry["splits"].values():
            if "file" in split:
                split["file"] = manifest["files"][split["file"]]
            if "bundled" in split:
                split["bundled"] = path.parent / split["bundled"]
    return [
        Corpus.model_validate({"name": name, "domain": name, "tasks": [task], **entry})
        for name, entry in manifest["corpora"].items()
    ]
