"""Options, set-ups and the closing table of ratios. No test here asserts a time."""

import os

import pytest
import torch
from tabulate import tabulate

from tests.speed.workloads import Setup

GPUS = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
DEVICES = ["cpu", *(device for device, is_present in GPUS.items() if is_present)]
#: Title, the two measurements to divide, and the target.
RATIOS = [
    ("structured training against the baseline", "baseline", "train structured", "7 or more"),
    ("one-pass training against the baseline", "baseline", "train one-pass", "100 or more"),
    (
        "one-pass prediction against structured",
        "predict structured",
        "predict one-pass",
        "10 or more",
    ),
    ("one-pass prediction against its encoder", "encoder", "predict one-pass", "0.7 or more"),
    ("one-pass prediction in int8 against fp32", "fp32 one-pass", "int8 one-pass", "over 1"),
    ("bundled model against one-pass, on a long chat", "chat one-pass", "chat bundled", "over 1"),
    ("loading a training split against json.load", "load", "json.load", "3 or less"),
    ("submit against score", "submit", "score", "3 or less"),
    ("a run with nothing to do against importing torch", "rerun", "import torch", "3 or less"),
    *(
        (
            f"{name} {what}, {sizes}",
            f"{name} frame {what} large",
            f"{name} frame {what} small",
            "12 or less",
        )
        for name, sizes in (
            ("stac", "15,000 dialogues against 1,500"),
            ("previous", "150,000 against 15,000"),
        )
        for what in ("time", "peak")
    ),
]
#: By set-up and then by measurement: seconds, or megabytes.
FIGURES = {}


def pytest_addoption(parser):
    parser.addoption(
        "--smoke", action="store_true", help="tiny encoder, bundled sample, no meaning"
    )
    parser.addoption("--threads", type=int, default=os.cpu_count(), help="of PyTorch on the CPU")


def pytest_generate_tests(metafunc):
    """`setup` is both profiles' encoders, and `small_setup` the cpu profile's, on each device."""
    for name, profiles in (("setup", ["cpu", "paper"]), ("small_setup", ["cpu"])):
        if name not in metafunc.fixturenames:
            continue
        if metafunc.config.getoption("smoke"):
            setups = [Setup("sample", device, "sample-plans", 4) for device in DEVICES]
        else:
            sizes = {device: 16 if device == "cpu" else 256 for device in DEVICES}
            setups = [Setup(p, d, "stac", size) for d, size in sizes.items() for p in profiles]
        metafunc.parametrize(
            name, setups, ids=lambda setup: f"{setup.profile}_profile-on_{setup.device}"
        )


@pytest.fixture(autouse=True)
def isolated(request):
    """Unlike the tests, this suite uses the user's caches, and downloads what they lack."""
    torch.set_num_threads(request.config.getoption("threads"))


@pytest.fixture
def note():
    """Keeps a figure for the table; of several with one name, the lowest."""

    def keep(setup, name, figure):
        figures = FIGURES.setdefault(setup.title, {})
        figures[name] = min(figure, figures.get(name, figure))

    return keep


@pytest.fixture
def measure(benchmark, pytestconfig):
    """The median seconds of some rounds of `work`."""

    def run(setup, group, work, rounds):
        def finish():
            work()
            setup.wait()

        benchmark.group = f"{group} ({setup.title})"
        rounds = 1 if pytestconfig.getoption("smoke") else rounds
        # A GPU picks its kernels in the first round.
        benchmark.pedantic(finish, rounds=rounds, warmup_rounds=int(setup.device != "cpu"))
        return benchmark.stats.stats.median

    return run


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    lines = []
    for title, figures in FIGURES.items():
        scaled = [name.removesuffix(" 200") for name in figures if name.endswith(" 200")]
        parsed = [name.removesuffix(" parse 20000") for name in figures if "parse 20000" in name]
        growth = [
            (f"{n}, 2,000 units against 200", f"{n} 2000", f"{n} 200", "12 or less") for n in scaled
        ]
        for n in parsed:
            ratio = f"{n}, 20,000 messages against 2,000"
            growth.append((ratio, f"{n} parse 20000", f"{n} parse 2000", "12 or less"))
            peak = figures[f"{n} peak 20000"]
            lines.append(
                [title, f"{n}, peak for 20,000 messages", peak, 2000, peak / 2000, "under 1"]
            )
        for name, above, below, target in (*RATIOS, *growth):
            if above in figures and below in figures:
                sides = figures[above], figures[below]
                lines.append([title, name, *sides, sides[0] / sides[1], target])
    if lines:
        headers = ["Set-up", "Measure", "Seconds or MB", "Divided by", "Ratio", "Target"]
        terminalreporter.section("ratios")
        terminalreporter.write_line(tabulate(lines, headers, "pipe", floatfmt=".3g"))
