"""How a command that trains ends early: by Ctrl-C, by SIGTERM, or at its deadline."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import typer

from benchmark.cli.options import INTERRUPTED, OUT_OF_TIME, TERMINATED
from benchmark.harness.runner import RESUME, DeadlineReached

log = logging.getLogger(__name__)


@contextmanager
def resumable() -> Iterator[None]:
    """End a stopped command with one notice, and an exit status that says what stopped it."""
    status = INTERRUPTED

    def terminate(*_: object) -> None:
        nonlocal status
        status = TERMINATED
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the jobs are saving
        raise KeyboardInterrupt

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, terminate))
        try:
            yield
        except KeyboardInterrupt:
            log.warning("Interrupted. %s", RESUME)
            raise typer.Exit(status) from None
        except DeadlineReached as stop:
            log.warning("%s", stop)
            raise typer.Exit(OUT_OF_TIME) from None
