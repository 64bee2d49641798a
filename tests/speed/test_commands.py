"""What the commands spend around a parser: reading corpora, planning, and writing pages."""

import json
import shutil
import subprocess
import sys

import pytest

from benchmark.tasks import get_task
from benchmark.tasks.catalogue import get_corpus


@pytest.fixture
def corpus(pytestconfig, small_setup):
    if small_setup.device != "cpu":
        pytest.skip("measured on the CPU")
    return small_setup.corpus if pytestconfig.getoption("smoke") else "molweni"


@pytest.fixture
def python(tmp_path):
    def run(*words):
        subprocess.run([sys.executable, *words], cwd=tmp_path, check=True, capture_output=True)

    return run


@pytest.mark.parametrize("how", ["load", "json.load"])
def test_loading(small_setup, corpus, measure, note, how):
    task, about = get_task("dialogue"), get_corpus(corpus)
    path = task.gold_file(about, "train")
    work = {
        "load": lambda: task.load(about, "train"),
        "json.load": lambda: json.loads(path.read_bytes()),
    }
    note(small_setup, how, measure(small_setup, "loading", work[how], 5))


@pytest.mark.parametrize("command", ["submit", "score"])
def test_submitting(small_setup, corpus, measure, note, python, tmp_path, command):
    task = get_task("dialogue")
    test = task.load(get_corpus(corpus), "test")
    answers = task.format_predictions(test, [dialogue.links[::2] for dialogue in test])
    (tmp_path / "answers.json").write_text(answers)
    words = {
        "submit": ["answers.json", "--name", "mine", "--train", corpus, "--test", corpus],
        "score": [f"{corpus}:test", "answers.json"],
    }

    def work():
        # A first submission also runs the baseline, which a later round would reuse.
        shutil.rmtree(tmp_path / "runs", ignore_errors=True)
        python("-m", "benchmark", command, *words[command])

    note(small_setup, command, measure(small_setup, "submitting", work, 3))


@pytest.mark.parametrize("what", ["rerun", "import torch"])
def test_a_run_with_nothing_to_do(pytestconfig, small_setup, corpus, measure, note, python, what):
    """Planning imports the neural parsers to read their settings, so torch is the floor."""
    words = ["-c", "import torch"]
    if what == "rerun":
        is_smoke = pytestconfig.getoption("smoke")
        chosen = ["--parser", "previous", "--profile", "sample"] if is_smoke else ["--all"]
        words = ["-m", "benchmark", "run", *chosen]
        python(*words)
    note(small_setup, what, measure(small_setup, "planning", lambda: python(*words), 3))
