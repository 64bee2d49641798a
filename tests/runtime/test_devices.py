"""A GPU that PyTorch counts, but cannot compute on. A stand-in plays PyTorch."""

from pathlib import Path

import pytest

from benchmark import BenchmarkError
from benchmark.runtime import devices

TORCH = """
from types import SimpleNamespace
cuda = SimpleNamespace(device_count=lambda: {count})
backends = SimpleNamespace(mps=SimpleNamespace(is_available=lambda: False))

class Tensor:
    add = sum = item = lambda self, *arguments: self

def ones(size, device):
    if device == "cuda:0":
        raise RuntimeError("CUDA error: no kernel image is available\\nFor debugging, ...")
    return Tensor()
"""


@pytest.fixture
def with_gpus(monkeypatch, tmp_path):
    def install(count):
        Path("torch.py").write_text(TORCH.format(count=count))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    caches = (devices._faults, devices._note_faults)
    for cached in caches:
        cached.cache_clear()
    yield install
    for cached in caches:
        cached.cache_clear()


def test_auto_takes_the_cpu_and_says_why_and_what_to_install(with_gpus, caplog):
    with_gpus(1)
    assert devices.resolve_device("auto") == "cpu"
    assert "The CPU is used instead. PyTorch says: CUDA error: no kernel image is" in caplog.text
    assert "cu126" in caplog.text
    with pytest.raises(BenchmarkError, match=r"--device cuda cannot be used.*no kernel image"):
        devices.resolve_device("cuda")


def test_the_other_gpus_are_still_used(with_gpus):
    with_gpus(3)
    assert devices.usable_devices("auto") == devices.usable_devices("cuda") == ["cuda:1", "cuda:2"]
