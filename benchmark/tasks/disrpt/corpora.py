"""The DISRPT corpora. Each has the same nine files, so `corpora.toml` names only its release."""

import csv
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from benchmark.data.corpora.manifest import SPLITS, Corpus

#: The suffixes of a split's files.
LAYERS = ("tok", "conllu", "rels")
_FOLDER = Path(__file__).parent


def layer_of(path: Path) -> str | None:
    """Return which of the LAYERS a file is, by its name, or None."""
    suffix = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    return suffix if suffix in LAYERS else None


@cache
def read_corpora() -> list[Corpus]:
    """Return the corpora of `corpora.toml`, with the digests of `files.tsv`."""
    manifest = tomllib.loads((_FOLDER / "corpora.toml").read_text(encoding="utf-8"))
    with (_FOLDER / "files.tsv").open(encoding="utf-8", newline="") as table:
        digests = {row.pop("file"): row for row in csv.DictReader(table, delimiter="\t")}

    def source(name: str, release: dict[str, str] | None, file: str, plain: str) -> dict[str, Any]:
        if release is None:
            return {"bundled": _FOLDER / "sample" / name / file}
        known = {key: value for key, value in digests[f"{name}_{file}"].items() if value != "-"}
        known["advice"] = "" if ".tok" in file else f"`--task {plain}` needs only the .tok files."
        return {"file": {**release, "path": f"data/{name}/{name}_{file}", **known}}

    for name, entry in manifest["corpora"].items():
        _, plain, _ = entry["tasks"] = manifest["tasks"][entry.pop("labelled")]
        if release := manifest["releases"].get(entry.pop("release", "")):
            place = f"github.com/{release['repository']}/tree/{release['commit'][:7]}/data/{name}"
            entry["licence"] = f"as its README says, at {place}"
        entry["splits"] = {
            split: {
                "layers": {
                    layer: source(name, release, f"{split}.{layer}", plain) for layer in LAYERS
                }
            }
            for split in SPLITS
        }
    return [Corpus(name=name, domain=name, **entry) for name, entry in manifest["corpora"].items()]
