"""Stops PyTorch's idle threads from spinning. OpenMP reads this when torch is imported."""

import os
import sys

# Beside one other busy program, spinning threads keep each other off the cores.
THREADS_SPIN = "torch" in sys.modules and "OMP_WAIT_POLICY" not in os.environ
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
