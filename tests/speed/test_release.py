"""Each neural parser's training against that of the first release, with the same settings."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmark.profiles import load_profile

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
