"""The built-in systems, one module each. They register through entry points, as any plugin does."""

import os
import sys

import benchmark  # noqa: F401 (it keeps this package's old import paths working)

# By default, PyTorch's idle threads spin. Beside one other busy program, they then keep each other
# off the cores, and training takes many times as long. OpenMP reads this when torch is imported.
THREADS_SPIN = "torch" in sys.modules and "OMP_WAIT_POLICY" not in os.environ
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
