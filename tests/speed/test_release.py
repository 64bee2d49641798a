"""Training and parsing against those of the first release."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

import benchmark
from benchmark.models.model import BUNDLED_MODEL
from benchmark.profiles import load_profile
from tests.speed.workloads import FEWER_LAYERS

RELEASE = "c45a741"
PROJECT = Path(__file__).parents[2]
PARSERS = ["deep-sequential", "multiple-choice", "self-aware", "structured", "one-pass"]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = folder / "code.tar"
    command = ["git", "-C", PROJECT, "archive", "-o", archive, RELEASE, "benchmark", "parsers"]
    if not shutil.which("git") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip(f"this copy has no git history with {RELEASE}")
    shutil.unpack_archive(archive, folder)
    return folder


@pytest.mark.parametrize("name", PARSERS)
def test_training_against_the_release(small_setup, release, compared, pytestconfig, name):
    if small_setup.device != "cpu":
        pytest.skip("it measures one thread of the CPU")
    is_smoke = pytestconfig.getoption("smoke")
    if is_smoke and name != "one-pass":
        pytest.skip("one parser shows that it works")
    settings = load_profile(small_setup.profile).for_task("dialogue").parsers[name]

    def train(folder, precisions):
        task = {
            "parser": name,
            "settings": settings | ({"epochs": 1, "batch_tokens": 1} if is_smoke else {}),
            "encoder": small_setup.context().encoder,
            "corpus": small_setup.corpus,
            "size": 6 if is_smoke else 20,
            "precisions": precisions,
        }
        command = [sys.executable, "-P", Path(__file__).with_name("one_training.py")]
        environment = os.environ | {"PYTHONPATH": str(folder), "OMP_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output([*command, json.dumps(task)], env=environment))

    before, after = train(release, ["fp32"]), train(PROJECT, ["fp32", "auto"])
    compared[name] = before, after
    assert after["waits"] < before["waits"]


@pytest.fixture
def run(small_setup, release, tmp_path):
    """Runs Python with a version of the project, beside "old", a one-pass of the release."""
    if small_setup.device != "cpu":
        pytest.skip("it measures one thread of the CPU")

    def python(folder, *arguments):
        environment = os.environ | {"PYTHONPATH": str(folder), "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-P", *map(str, arguments)]
        return subprocess.check_output(command, env=environment, cwd=tmp_path)

    python(release, *short_training(small_setup, "old"))
    return python


def short_training(setup, out, *settings):
    """The arguments that make a one-pass. How well it parses does not change its speed."""
    changes = [f"--set=one-pass.{one}" for one in ("epochs=1", *settings)]
    options = ["--corpus", "sample-plans", "--profile", setup.profile, "--out", out]
    return "-m", "benchmark", "train", "one-pass", *options, *changes


def test_one_pass_prediction_against_the_release(small_setup, release, run, note, pytestconfig):
    def predict(folder, model, precisions):
        script = Path(__file__).with_name("one_prediction.py")
        return json.loads(run(folder, script, model, small_setup.corpus, *precisions))

    models = {"old": "all layers"}
    for count in FEWER_LAYERS[-1:] if pytestconfig.getoption("smoke") else FEWER_LAYERS:
        settings = f"encoder_layers={count}", "frozen_layers=0", "min_steps=1"
        run(PROJECT, *short_training(small_setup, f"new{count}", *settings))
        models[f"new{count}"] = f"{count} layers"

    note(small_setup, "released prediction", predict(release, "old", ["fp32"])["fp32"])
    precisions = ["fp32", "auto", *["int8"] * torch.backends.mkldnn.is_available()]
    for model, layers in models.items():
        for used, seconds in predict(PROJECT, model, precisions).items():
            note(small_setup, f"prediction with {layers} in {used}", seconds)


def test_the_bundled_model_against_the_releases_one_pass(
    small_setup, release, run, note, pytestconfig, tmp_path
):
    is_smoke = pytestconfig.getoption("smoke")
    logs = benchmark.load_corpus("sample-threads" if is_smoke else "irc").dev
    chat = [(unit.speaker, unit.text) for log in logs for unit in log.units if unit.speaker]
    (tmp_path / "chat.json").write_text(json.dumps(chat))

    def parse(folder, model, size):
        script = Path(__file__).with_name("one_parse.py")
        return json.loads(run(folder, script, model, "chat.json", 40 if is_smoke else size))

    (before, _), (after, peak) = parse(release, "old", 2000), parse(PROJECT, BUNDLED_MODEL, 100_000)
    start = time.perf_counter()
    run(PROJECT, "-m", "benchmark", "parse", PROJECT / "examples/chat.log")
    figures = {"short chat": time.perf_counter() - start, "two seconds": 2}
    figures |= {"released rate": before, "bundled rate": after, "bundled peak": peak, "1 GB": 1000}
    for name, figure in figures.items():
        note(small_setup, name, figure)
