"""The registered corpora, as `corpora.toml` describes them."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from benchmark.errors import BenchmarkError
from benchmark.messages import unknown_name

DATA_FOLDER = Path(__file__).parent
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
    bundled: str | None = None
    #: A user's own file.
    path: Path | None = None
    ids: tuple[str, ...] | None = None
    except_ids_of: str | None = None
    drop_repeats: bool = False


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
    stray_labels: tuple[str, ...] = ()
    #: For a user's own corpus.
    folder: Path | None = None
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
    def files(self) -> list[PinnedFile]:
        """What has to be downloaded; nothing for the bundled sample."""
        return list(dict.fromkeys(split.file for split in self.splits.values() if split.file))

    def source(self, split: str) -> SplitSource:
        """Where a split comes from."""
        if split in SPLITS and split not in self.splits:
            raise BenchmarkError(f"{self.folder} has no {split} file. Add one, as {split}.json.")
        if split not in self.splits:
            raise unknown_name(f"split of {self.name}", split, self.splits)
        return self.splits[split]


@cache
def registered_corpora() -> dict[str, Corpus]:
    """All corpora, by name."""
    manifest = tomllib.loads((DATA_FOLDER / "corpora.toml").read_text(encoding="utf-8"))
    for entry in manifest["corpora"].values():
        for split in entry["splits"].values():
            if "file" in split:
                split["file"] = manifest["files"][split["file"]]
    return {
        name: Corpus.model_validate({"name": name, "domain": name, **entry})
        for name, entry in manifest["corpora"].items()
    }


def get_corpus(name: str) -> Corpus:
    """A registered corpus, or an error that lists them."""
    if name not in registered_corpora():
        raise unknown_name("corpus", name, registered_corpora())
    return registered_corpora()[name]
