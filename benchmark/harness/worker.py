"""The process of one job: it reads the job from standard input and reports in JSON lines."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any, TextIO

from benchmark.errors import BenchmarkError
from benchmark.files import explain_disk_error
from benchmark.harness.jobs import Job
from benchmark.harness.stages import JobStages

PROGRESS_INTERVAL_SECONDS = 0.2


class _Channel:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._last = ("", 0.0)

    def send(self, **event: Any) -> None:
        print(json.dumps(event), file=self._stream, flush=True)

    def progress(self, stage: str, done: float, total: float) -> None:
        now = time.monotonic()
        if stage != self._last[0] or now - self._last[1] > PROGRESS_INTERVAL_SECONDS:
            self._last = (stage, now)
            self.send(stage=str(stage), done=float(done), total=float(total))


def main() -> int:
    """Run the job. Whatever a parser prints goes to standard error, which is the job's log."""
    events = os.dup(1)
    channel = _Channel(os.fdopen(events, "w"))
    os.dup2(2, 1)
    if sys.platform != "win32":
        # A forked helper must not hold the pipe open, or this process's death would go unseen.
        os.register_at_fork(after_in_child=lambda: os.dup2(2, events))
    job = Job.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_parent, args=(os.dup(0),), daemon=True).start()
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    try:
        JobStages(job, channel.progress).run()
    except (Exception, SystemExit) as error:
        channel.send(error=_explain(error))
        with suppress(OSError):  # the log's disk may be the full one
            traceback.print_exc()
        return 1
    channel.send(finished=True)
    return 0


def _exit_with_parent(pipe: int) -> None:
    """The parent holds the pipe open, so even `kill -9` on it leaves no orphan training on."""
    while os.read(pipe, 1024):
        pass
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _explain(error: BaseException) -> str:
    if isinstance(error, BenchmarkError):
        return str(error)
    return explain_disk_error(error) or f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    sys.exit(main())
