"""The built-in systems, one module each. They register through entry points, as any plugin does."""

from parsers.common import openmp  # noqa: F401 (it must run before torch is imported)
