import itertools
import json
import textwrap
import time
from pathlib import Path

from benchmark import Dialogue, Link, Unit
from benchmark.data.readers import ReadOptions
from benchmark.data.readers.batch import Batch
from benchmark.results.store import find_records
from benchmark.tasks.catalogue import get_corpus

PLUGIN = """
from pathlib import Path
from benchmark import Link, Parser, Settings

class Options(Settings):
    relation: str = "Comment"

class Mine(Parser):
    uses_encoder = False
    settings = Options()

    def fit(self, train, dev, context):
        with open("fits.txt", "a") as file:
            print(context.seed, file=file)
{fit}

    def predict(self, dialogues):
{predict}
        name = self.settings.relation
        return [[Link(i - 1, i, name) for i in range(1, len(d.units))] for d in dialogues]

    def save(self, folder):
        (folder / "relation").write_text(self.settings.relation)

    @classmethod
    def load(cls, folder):
        return cls(relation=(folder / "relation").read_text())
"""


def write_plugin(name="Mine", fit="", predict=""):
    """A parser file in the working folder, with extra lines in `fit` or `predict`."""
    bodies = {"fit": fit, "predict": predict}
    source = PLUGIN.format(**{k: textwrap.indent(v, " " * 8) for k, v in bodies.items()})
    Path(f"{name.lower()}.py").write_text(source.replace("Mine", name))
    return f"{name.lower()}.py:{name}"


def own_records(folder="runs"):
    """By path, without the floor that every run adds."""
    return {
        path: record
        for path, record in find_records(Path(folder)).items()
        if record.parser != "previous"
    }


def fit_count():
    """How often a plugin of `write_plugin` has been trained."""
    return len(Path("fits.txt").read_text().split()) if Path("fits.txt").exists() else 0


def dialogue(unit_count, links=(), speakers="ab", name="d"):
    units = [Unit(f"text {i}", speakers[i % len(speakers)]) for i in range(unit_count)]
    return Dialogue(name, units, [Link(*link) for link in links])


def write_json(path, content):
    Path(path).write_text(json.dumps(content), encoding="utf-8")
    return Path(path)


def all_trees(unit_count):
    """Every tuple of heads for nodes 1..n in which each node reaches node 0."""

    def reaches_root(heads, node):
        for _ in range(unit_count):
            node = heads[node - 1] if node else 0
        return node == 0

    return [
        heads
        for heads in itertools.product(range(unit_count + 1), repeat=unit_count)
        if all(reaches_root(heads, node) for node in range(1, unit_count + 1))
    ]


#: Lines for `fit` that end only once two trainings have begun.
MEET = """import time
deadline = time.time() + 120
while len(Path("fits.txt").read_text().split()) < 2:
    assert time.time() < deadline, "the jobs ran one after the other"
    time.sleep(0.05)"""


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def sample_folder(name):
    """Where a bundled corpus lies."""
    source = get_corpus(name).source("test")
    return next(iter(source.layers.values()), source).bundled.parent


def dialogues_in(source, options=None):
    """Every dialogue of a text that is already in memory, with all its links."""
    batch = Batch(options or ReadOptions(), is_gold=True)
    batch.add_source(source)
    return batch.dialogues()
