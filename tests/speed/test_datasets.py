"""A whole dataset through a ready parser, from a data frame to a data frame."""

import multiprocessing
import random
import sys
import time

import pandas
import pytest
import torch

import benchmark
from tests.speed.test_length import status_megabytes
from tests.speed.workloads import training_file

#: As SAMSum: 11 turns and 94 words in the mean, with the names.
TURNS, WORDS = (4, 18), (2, 13)


def chats(corpus, count):
    """Stretches of the corpus's words. No two are equal, so nothing gains from a cache."""
    words = [
        word
        for dialogue in training_file(corpus)
        for x in dialogue.units
        for word in x.text.split()
    ]
    rng = random.Random(0)

    def turn(number):
        start = rng.randrange(len(words) - WORDS[1])
        text = " ".join(words[start : start + rng.randint(*WORDS)])
        return f"{('Ana', 'Bo')[number % 2]}: {text}"

    texts = ["\n".join(map(turn, range(rng.randint(*TURNS)))) for _ in range(count)]
    return pandas.DataFrame({"id": range(count), "dialogue": texts})


def parse_frame(corpus, model, count, threads):
    torch.set_num_threads(threads)
    frame, loaded = chats(corpus, count), benchmark.load_model(model, "cpu")
    start = time.perf_counter()
    units = loaded.parse_all(frame).to_dataframe()
    return units["dialogue_id"].nunique(), time.perf_counter() - start, status_megabytes("VmHWM")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(
    ("name", "counts"), [("stac", (1500, 15_000)), ("previous", (15_000, 150_000))]
)
def test_a_dataset(pytestconfig, small_setup, note, tmp_path, name, counts):
    """With `previous`, all the time goes to reading the frame and making the other."""
    if small_setup.device != "cpu":
        pytest.skip("measured on the CPU")
    model = name if name == "stac" else tmp_path / name
    if name == "previous":
        benchmark.train(name, "sample-plans", model)
    for size, count in zip(
        ("small", "large"), (3,) if pytestconfig.getoption("smoke") else counts, strict=False
    ):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            arguments = small_setup.corpus, model, count, torch.get_num_threads()
            found, seconds, peak = pool.apply(parse_frame, arguments)
        assert found == count
        note(small_setup, f"{name} frame time {size}", seconds)
        note(small_setup, f"{name} frame peak {size}", peak)
