"""How time and memory grow with the length of a dialogue."""

import json
import multiprocessing
import re
import sys
import time
from collections import Counter
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from benchmark.models.model import Model
from benchmark.output.serialise import render_json
from benchmark.plugins.registry import registered_parsers
from parsers.common.trees.decoding import best_heads
from parsers.common.trees.matrix_tree import FORBIDDEN, log_partition

BUILT_IN = [
    s.name
    for s in registered_parsers()
    if s.is_built_in and "dialogue" in s.load().tasks and s.load().trains
]
LONG = (200, 2000)
VERY_LONG = (2000, 20_000)
SHORT = (10, 20, 40, 80)


@lru_cache(maxsize=1)
def trained(setup, name):
    return setup.parser(name)


@pytest.fixture
def shrink(pytestconfig):
    """A smoke run's dialogues are a tenth as long as their names say."""
    return 10 if pytestconfig.getoption("smoke") else 1


@pytest.mark.parametrize("units", LONG)
@pytest.mark.parametrize("name", BUILT_IN)
def test_time(small_setup, measure, note, shrink, name, units):
    parser, dialogue, found = trained(small_setup, name), small_setup.joined(units // shrink), []
    rounds = 1 if name == "structured" else 3
    seconds = measure(small_setup, name, lambda: found.extend(parser.predict([dialogue])), rounds)
    note(small_setup, f"{name} time {units}", seconds)
    assert all(link.dependent < len(dialogue.units) for link in found[-1])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("name", ["maxent-mst", "one-pass"])
def test_a_very_long_log(request, small_setup, note, tmp_path, name):
    """What `parse` does with a transcript, once the model is loaded."""
    parser = trained(small_setup, name)
    parser.save(tmp_path)
    sizes = (20, 200) if request.config.getoption("smoke") else VERY_LONG
    for label, messages in zip(VERY_LONG, sizes, strict=True):
        units = small_setup.joined(messages).units
        log = tmp_path / "chat.txt"
        log.write_text("".join(f"{u.speaker}: {u.text}\n" for u in units), encoding="utf-8")
        arguments = type(parser), tmp_path, log, small_setup.device, torch.get_num_threads()
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            found, seconds, peak = pool.apply(parse_file, arguments)
        assert found == messages
        note(small_setup, f"{name} parse {label}", seconds)
        note(small_setup, f"{name} peak {label}", peak)


def parse_file(parser_class, folder, log, device, threads):
    """Reading, parsing and writing in a new process: its units, seconds and peak megabytes."""
    torch.set_num_threads(threads)
    parser = parser_class.load(folder)
    parser.context.device = device
    experiment = SimpleNamespace(task="dialogue", variant={}, inputs=[])
    loaded = Model(parser, SimpleNamespace(experiment=experiment, labels=[]))
    start = time.perf_counter()
    written = render_json(loaded.parse_all(log))
    seconds, peak = time.perf_counter() - start, status_megabytes("VmHWM")
    return len(json.loads(written)[0]["edus"]), seconds, peak


def status_megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def added_memory(parser_class, folder, dialogues, threads):
    """By how much predicting each dialogue raises the peak above that of the loaded model."""
    torch.set_num_threads(threads)
    parser = parser_class.load(folder)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    loaded, added = status_megabytes("VmRSS"), []
    for dialogue in dialogues:
        parser.predict([dialogue])
        added.append(status_megabytes("VmHWM") - loaded)
    return added


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("name", BUILT_IN)
def test_memory(small_setup, note, shrink, tmp_path, name):
    """In a new process, where no memory is left over from training."""
    if small_setup.device != "cpu":
        pytest.skip("measured on the CPU")
    parser = trained(small_setup, name)
    parser.save(tmp_path)
    dialogues = [small_setup.joined(units // shrink) for units in LONG]
    arguments = type(parser), tmp_path, dialogues, torch.get_num_threads()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        added = pool.apply(added_memory, arguments)
    for units, megabytes in zip(LONG, added, strict=True):
        # Less than a megabyte is below what this can resolve.
        note(small_setup, f"{name} memory {units}", max(megabytes, 1.0))


def random_scores(units, backward):
    scores = torch.randn(units + 1, units + 1, generator=torch.Generator().manual_seed(units))
    return scores if backward else scores.masked_fill(torch.ones_like(scores).tril() > 0, FORBIDDEN)


@pytest.mark.parametrize("units", SHORT)
@pytest.mark.parametrize("backward", [False, True], ids=["forward", "backward"])
def test_partition_function(small_setup, measure, units, backward):
    """Its value and its gradient."""
    scores = random_scores(units, backward)[None].to(small_setup.device).requires_grad_()
    lengths = torch.tensor([units])
    measure(small_setup, "partition", lambda: log_partition(scores, lengths).backward(), rounds=20)
    assert scores.grad.isfinite().all()


@pytest.mark.parametrize("units", SHORT)
@pytest.mark.parametrize("backward", [False, True], ids=["forward", "backward"])
def test_tree_decoding(small_setup, measure, units, backward):
    """With backward arcs, a planted cycle makes sure that the graph algorithm has to run."""
    scores = random_scores(units, backward).numpy()
    if backward:
        scores[1, 2] = scores[2, 1] = 10
    measure(small_setup, "tree decoding", lambda: best_heads(scores), rounds=10)
    assert len(best_heads(scores)) == units


@pytest.mark.parametrize("units", SHORT)
def test_integer_program(small_setup, measure, units):
    """Decoding alone, under the costlier rules."""
    parser, tally = trained(small_setup, "ilp"), Counter()
    scores = parser.models.score(small_setup.joined(units))
    rules = {"chain_turns": False, "right_frontier": True}
    measure(small_setup, "integer program", lambda: parser.decode(scores, rules, tally), rounds=3)
    assert tally["programs"] > 0
