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
    #: Checked where no SHA-256 is known.
    git_blob: str | None = None
    #: A sentence for those who cannot download it.
    advice: str = ""

    @model_validator(mode="after")
    def _has_digest(self) -> Self:
        if not (self.sha256 or self.git_blob):
            raise ValueError(f"{self.path} needs a sha256 or a git_blob")
        return self

    @property
    def location(self) -> str:
        """Its place in a mirror, in the cache and upstream."""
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
    #: Markdown, printed under the tables that score on it.
    caveat: str = ""
    #: How headings write its name, if not as it is.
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
    #: The tasks that it is labelled for. Those of a user's folder show only in its files.
    tasks: tuple[str, ...] = ()
    #: Whether its licence keeps some of its text from being published.
    is_masked: bool = False
    #: For a user's own corpus: its folder, or its one file.
    folder: Path | None = None
    #: Whether one file holds all of it, which then counts as its training file.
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
        """Those with a file, and a dev split that is held out."""
        return [
            one for one in SPLITS if one in self.splits or (one == "dev" and self.holds_dev_out)
        ]

    @property
    def pooled_splits(self) -> list[str]:
        """The splits that cross-validation puts together."""
        return [split for split in ("train", "test") if split in self.splits]

    @property
    def files(self) -> list[PinnedFile]:
        """What has to be downloaded; nothing for the bundled sample."""
        sources = [one for split in self.splits.values() for one in (split, *split.layers.values())]
        return list(dict.fromkeys(source.file for source in sources if source.file))

    def stored_split(self, split: str) -> str:
        """The split whose file holds this one."""
        return "train" if split == "dev" and self.holds_dev_out else split

    def source(self, split: str) -> SplitSource:
        """Where a split comes from."""
        if self.is_undivided and split == "test":
            raise BenchmarkError(
                f"{self.folder} has no splits. Pass --folds 5 to cross-validate on it, or put it "
                "into a folder under the name test."
            )
        if self.folder and split in SPLITS and split not in self.splits:
            suffix = next((key for one in self.splits.values() for key in one.layers), "json")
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
        for split in entry["splits"].values():
            if "file" in split:
                split["file"] = manifest["files"][split["file"]]
            if "bundled" in split:
                split["bundled"] = path.parent / split["bundled"]
    return [
        Corpus.model_validate({"name": name, "domain": name, "tasks": [task], **entry})
        for name, entry in manifest["corpora"].items()
    ]
