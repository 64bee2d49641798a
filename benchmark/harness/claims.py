"""Hands out jobs so that no two lanes, in this command or another, take the same one."""

import logging
import threading
import time
from collections.abc import Generator, Sequence

from filelock import FileLock, Timeout

from benchmark.harness.jobs import Job
from benchmark.harness.store import Store

_RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


class JobQueue:
    """Jobs in order. One that another command holds is put off until that lets go of it."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.stopped = threading.Event()
        self.since = time.time()
        self._waiting = list(jobs)
        self._mutex = threading.Lock()
        self._has_waited = False

    def claims(self) -> Generator[Job, None, None]:
        """Each job stays claimed until the next is asked for, or the iterator is closed."""
        while self._waiting and not self.stopped.is_set():
            if claim := self._take():
                job, lock = claim
                try:
                    yield job
                finally:
                    lock.release()
            elif self._waiting:
                self.stopped.wait(_RETRY_SECONDS)

    def _take(self) -> tuple[Job, FileLock] | None:
        with self._mutex:
            for index, job in enumerate(self._waiting):
                lock = FileLock(Store(job.out).claim(job.experiment))
                try:
                    lock.acquire(blocking=False)
                except Timeout:
                    continue
                return self._waiting.pop(index), lock
            if self._waiting and not self._has_waited:
                self._has_waited = True
                log.info("Waiting for another run, which is at work on the remaining jobs.")
            return None
