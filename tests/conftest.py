import gc
import json
import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from benchmark import Context
from benchmark.cli.main import main
from benchmark.runtime.pretrained import encoder_folder
from benchmark.tasks import get_task
from benchmark.tasks.catalogue import get_corpus
from benchmark.tasks.dialogue.splits import load_split
from tests.helpers import sample_folder, write_json

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

MIRROR = os.environ.get("DISCOURSE_BENCH_MIRROR")
# The test models are tiny, and more threads only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# With torch loaded, every full collection takes most of a second.
gc.set_threshold(*gc.get_threshold()[:2], 1000)


@pytest.fixture(scope="session")
def real_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("real-cache")


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch, real_cache):
    """No test reaches the network or the user's cache; only `corpora` tests see the mirror."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # a model's plugin adds to it
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setenv("DISCOURSE_BENCH_OFFLINE", "1")
    monkeypatch.setenv("DISCOURSE_BENCH_CACHE", str(tmp_path / "cache"))
    for name in ("DISCOURSE_BENCH_MIRROR", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    if request.node.get_closest_marker("corpora"):
        if not MIRROR:
            pytest.skip("DISCOURSE_BENCH_MIRROR is not set")
        folder = request.config.invocation_params.dir / MIRROR
        monkeypatch.setenv("DISCOURSE_BENCH_MIRROR", str(folder) if folder.is_dir() else MIRROR)
        monkeypatch.setenv("DISCOURSE_BENCH_CACHE", str(real_cache))


@pytest.fixture(autouse=True)
def forgetting_plugins():
    """A model's plugin stays imported, and would stand in for a later test's of the same name."""
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if "discourse-bench-model-" in str(
            getattr(sys.modules[name], "__dict__", {}).get("__file__")
        ):
            del sys.modules[name]


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the program in this process. A traceback would fail the test."""

    def invoke(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return Outcome(exit_info.value.code, *capsys.readouterr())

    return invoke


@pytest.fixture(scope="session")
def sample():
    corpus = get_corpus("sample-plans")
    return {split: load_split(corpus, split) for split in corpus.splits}


@pytest.fixture(scope="session")
def make_context():
    def make(**fields):
        defaults = {
            "score": get_task("dialogue").selection_score,
            "locate_encoder": lambda: encoder_folder("tiny", ""),
        }
        return Context(**defaults | fields)

    return make


@pytest.fixture
def submit(cli):
    """Enters the sample's gold links, less those that `drop(dialogue, link)` picks."""

    def enter(name, drop=lambda dialogue, link: False, *options):
        gold = json.loads((sample_folder("sample-plans") / "test.json").read_bytes())
        answers = [
            {"relations": [x for j, x in enumerate(example["relations"]) if not drop(i, j)]}
            for i, example in enumerate(gold)
        ]
        file = write_json("answers.json", answers)
        arguments = ["--name", name, "--test", "sample-plans", "--profile", "sample", *options]
        outcome = cli("submit", file, *arguments)
        assert outcome.status == 0, outcome.err

    return enter


@pytest.fixture
def three_rows(submit):
    submit("perfect")
    submit("close", lambda dialogue, link: dialogue == 3 and link < 2)
    submit("poor", lambda dialogue, link: link % 2)
