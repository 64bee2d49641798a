"""One progress bar, for work that is no job of the harness."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmark.context import Context, Progress


@contextmanager
def task_bar() -> Iterator[Progress]:
    """On standard error, and only on a terminal or in a notebook."""
    from rich import markup, progress
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_interactive or console.is_jupyter):
        yield Context.progress
        return
    with progress.Progress(console=console, transient=True) as bars:
        bar = bars.add_task("loading", total=None)
        yield lambda stage, done, total: bars.update(
            bar, description=markup.escape(stage), completed=done, total=total or None
        )
