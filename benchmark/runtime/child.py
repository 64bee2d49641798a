"""A child process: it reads one call from standard input and reports in JSON lines."""

import faulthandler
import gc
import json
import os
import pkgutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO

from benchmark.errors import BenchmarkError
from benchmark.files import explain_disk_error
from benchmark.secret_settings import without_secrets

PROGRESS_INTERVAL_SECONDS = 0.2
#: The stage of a child that was told to stop.
SAVING = "saving before it stops"
_FULL_COLLECTION_INTERVAL = 1000


class Channel:
    """Sends events from the child process to its parent."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._last = ("", 0.0)
        self._mutex = threading.Lock()
        #: Texts that an error must not quote.
        self.secrets: list[str] = []
        #: Another thread calls each of these if the process is told to stop.
        self.on_stop: list[Callable[[], None]] = []

    def send(self, **event: Any) -> None:
        """Send an event, whose fields may be any JSON values."""
        with self._mutex, suppress(BrokenPipeError):  # without a parent, it is about to stop
            self._stream.write(json.dumps(event) + "\n")
            self._stream.flush()

    def progress(self, stage: str, done: float, total: float) -> None:
        """Report a new stage at once, and progress within a stage a few times a second."""
        now = time.monotonic()
        if stage != self._last[0] or now - self._last[1] > PROGRESS_INTERVAL_SECONDS:
            self._last = (stage, now)
            self.send(stage=str(stage), done=float(done), total=float(total))


def main() -> int:
    """Run the parent's call. Whatever a parser prints goes to standard error, which is the log."""
    events = os.dup(1)
    channel = Channel(os.fdopen(events, "w"))
    os.dup2(2, 1)
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1)  # the parent asks where a hung parser is
        # A forked helper must not hold the pipe open, or this process's death would go unseen.
        os.register_at_fork(after_in_child=lambda: os.dup2(2, events))
        _stop_on_sigterm(channel)
    call = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_parent, args=(os.dup(0), channel), daemon=True).start()
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    try:
        result = pkgutil.resolve_name(call["function"])(call["argument"], channel)
    except BaseException as error:
        with suppress(OSError):  # the log's disk may be the full one
            sys.stderr.write(without_secrets(traceback.format_exc(), channel.secrets))
        message = without_secrets(explain(error), channel.secrets)
        channel.send(error=message.encode("utf-8", "backslashreplace").decode())
        return 1
    channel.send(result=result)
    return 0


def collect_garbage_seldom() -> None:
    """Make full garbage collections rare, as they cost seconds during imports and at exit."""
    gc.set_threshold(*gc.get_threshold()[:2], _FULL_COLLECTION_INTERVAL)


def explain(error: BaseException) -> str:
    """Return a message for any error that a parser raised."""
    if isinstance(error, BenchmarkError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"The parser ran out of memory. {error}".strip()
    return explain_disk_error(error) or f"{type(error).__name__}: {error}"


def _save(channel: Channel) -> None:
    channel.progress(SAVING, 0, 0)
    for save in list(channel.on_stop):
        try:
            save()
        except Exception:  # the process must end all the same
            with suppress(OSError):
                traceback.print_exc()


def _stop_on_sigterm(channel: Channel) -> None:
    def stop() -> None:
        _save(channel)
        os.kill(os.getpid(), signal.SIGTERM)

    def handle(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # Save in another thread, as this one may be halfway through changing what is to be saved.
        threading.Thread(target=stop, daemon=True).start()

    signal.signal(signal.SIGTERM, handle)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))


def _exit_with_parent(pipe: int, channel: Channel) -> None:
    """Save and exit when the parent's pipe closes, so that even `kill -9` leaves no orphan."""
    while os.read(pipe, 1024):
        pass
    _save(channel)
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(main())
