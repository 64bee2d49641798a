"""A progress bar for work outside the harness's jobs."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmark.context import Context, Progress


@contextmanager
def task_bar() -> Iterator[Progress]:
    """Yield a callback that draws a bar on standard error, only on a terminal or in a notebook."""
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
