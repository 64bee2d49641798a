"""Hands out jobs so that no two executors, in this command or another, take the same one."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Sequence

from filelock import FileLock, Timeout

from benchmark.harness.job import Job
from benchmark.results.store import Store
from benchmark.runtime.process import is_past

_RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


class JobQueue:
    """Hands out jobs in order. A job that another command holds waits until it is released."""

    def __init__(self, jobs: Sequence[Job], stop_at: float | None) -> None:
        self.stopped = threading.Event()
        self.since = time.time()
        self._waiting, self._stop_at = list(jobs), stop_at
        self._mutex = threading.Lock()
        self._has_waited = False

    def claims(self, wanted: Callable[[Job], bool]) -> Generator[Job, None, None]:
        """Yield jobs. Each stays claimed until the next is asked for or the iterator is closed."""
        while any(map(wanted, list(self._waiting))):
            if self.stopped.is_set() or is_past(self._stop_at):
                return
            if claim := self._take(wanted):
                job, lock = claim
                try:
                    yield job
                finally:
                    lock.release()
            else:
                self.stopped.wait(_RETRY_SECONDS)

    def _take(self, wanted: Callable[[Job], bool]) -> tuple[Job, FileLock] | None:
        with self._mutex:
            for index, job in enumerate(self._waiting):
                if not wanted(job):
                    continue
                lock = FileLock(Store(job.out).claim(job.experiment))
                try:
                    lock.acquire(blocking=False)
                except Timeout:
                    continue
                return self._waiting.pop(index), lock
            if any(map(wanted, self._waiting)) and not self._has_waited:
                self._has_waited = True
                log.info("Waiting for another run, which is at work on the remaining jobs.")
            return None
