"""The built-in systems, one module each. They register through entry points, as any plugin does."""

import os

# By default, PyTorch's idle threads spin. Beside one other busy program, they then keep each other
# off the cores, and training takes many times as long. OpenMP reads this when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
