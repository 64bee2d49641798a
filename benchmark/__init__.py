"""The public interface of discourse-bench: all that a parser needs to import.

These modules count as every parser's code when a model is reused, so the scorer and the
harness stay out of them.
"""

from benchmark.context import Context
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.parser import Card, Parser, Settings

__all__ = ["BenchmarkError", "Card", "Context", "Dialogue", "Link", "Parser", "Settings", "Unit"]
