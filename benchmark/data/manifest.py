"""The registered corpora, as `corpora.toml` and `disrpt/corpora.toml` describe them."""

import csv
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from benchmark.errors import BenchmarkError
from benchmark.messages import unknown_name

DATA_FOLDER = Path(__file__).parent
SPLITS = ("train", "dev", "test")
#: The suffixes of a DISRPT split's files.
LAYERS = ("tok", "conllu", "rels")


def layer_of(path: Path) -> str | None:
    """Which of them a file is, by its name."""
    suffix = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    return suffix if suffix in LAYERS else None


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
    #: The files of a DISRPT corpus, by their suffix.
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
    stray_labels: tuple[str, ...] = ()
    #: Those that it is labelled for. A folder's DISRPT tasks show only in its files.
    tasks: tuple[str, ...] = ("dialogue",)
    #: Whether its licence keeps some of its text from being published.
    is_masked: bool = False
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
        sources = [one for split in self.splits.values() for one in (split, *split.layers.values())]
        return list(dict.fromkeys(source.file for source in sources if source.file))

    def source(self, split: str) -> SplitSource:
        """Where a split comes from."""
        if split in SPLITS and split not in self.splits:
            suffix = next((key for one in self.splits.values() for key in one.layers), "json")
            raise BenchmarkError(
                f"{self.folder} has no {split} file. Add one, as {split}.{suffix}."
            )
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
        for name, entry in (manifest["corpora"] | _disrpt_entries()).items()
    }


def _disrpt_entries() -> dict[str, dict[str, Any]]:
    """Every such corpus has the same nine files, so the manifest names only its release."""
    folder = DATA_FOLDER / "disrpt"
    manifest = tomllib.loads((folder / "corpora.toml").read_text(encoding="utf-8"))
    with (folder / "files.tsv").open(encoding="utf-8", newline="") as table:
        digests = {row.pop("file"): row for row in csv.DictReader(table, delimiter="\t")}

    def source(name: str, release: dict[str, str] | None, file: str) -> dict[str, Any]:
        if release is None:
            return {"bundled": f"sample/{name}/{file}"}
        known = {key: value for key, value in digests[f"{name}_{file}"].items() if value != "-"}
        return {"file": {**release, "path": f"data/{name}/{name}_{file}", **known}}

    entries: dict[str, dict[str, Any]] = manifest["corpora"]
    for name, entry in entries.items():
        entry["tasks"] = manifest["tasks"][entry.pop("labelled")]
        if release := manifest["releases"].get(entry.pop("release", "")):
            place = f"github.com/{release['repository']}/tree/{release['commit'][:7]}/data/{name}"
            entry["licence"] = f"as its README says, at {place}"
        entry["splits"] = {
            split: {"layers": {key: source(name, release, f"{split}.{key}") for key in LAYERS}}
            for split in SPLITS
        }
    return entries


def get_corpus(name: str) -> Corpus:
    """A registered corpus, or an error that lists them."""
    if name not in registered_corpora():
        raise unknown_name("corpus", name, registered_corpora())
    return registered_corpora()[name]
