"""A limit on the calls that are under way at once, which falls when a server cannot take them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Throttle:
    """Limits the number of concurrent calls. Its methods may be called from many threads."""

    def __init__(self, limit: int) -> None:
        self._limit, self._under_way = limit, 0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[int]:
        """Wait until there is room for another call, and give the limit under which it begins."""
        with self._changed:
            self._changed.wait_for(lambda: self._under_way < self._limit)
            self._under_way += 1
            limit = self._limit
        try:
            yield limit
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def lower_to(self, limit: int) -> None:
        """Lower the limit. It never rises again, as later prompts are likely to be as long."""
        with self._changed:
            self._limit = min(self._limit, limit)
