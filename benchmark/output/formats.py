"""The formats of parsed dialogues, and the choice of a format by an option or a file's name."""

from collections.abc import Collection
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.output import dot, serialise, threads
from benchmark.suggestions import unknown_name

RENDERERS = {
    "json": serialise.render_json,
    "jsonl": serialise.render_json_lines,
    "csv": serialise.render_csv,
    "dot": dot.render_dot,
    "threads": threads.render_threads,
}


def choose_format(named: str | None, out: Path | None, formats: Collection[str], usual: str) -> str:
    """The format that is `named`, or else the suffix of `out`. Without either, it is `usual`."""
    chosen = named or (out.suffix[1:].lower() if out else usual)
    if chosen in formats:
        return chosen
    if named or out is None:
        raise unknown_name("format", chosen, formats)
    raise BenchmarkError(
        f"The suffix of {out.name} is no format. Pass --format with {', '.join(formats)}."
    )
