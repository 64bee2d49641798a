"""Seeds of the global random generators."""

import random
import sys
from collections.abc import Sequence

import numpy as np

from benchmark.errors import BenchmarkError

MAX_SEED = 2**32 - 1


def check_seeds(seeds: Sequence[int]) -> None:
    """Refuse a seed outside the range that NumPy accepts."""
    if not all(0 <= seed <= MAX_SEED for seed in seeds):
        raise BenchmarkError(f"A seed must lie between 0 and {MAX_SEED}. Change --seed.")


def seed_globally(seed: int) -> None:
    """Seed the global generators of Python, NumPy and, if it is imported, PyTorch."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
