"""Who last spoke, or named whom, before a message; and who does so next."""

import numpy as np

from parsers.threads.messages import NOBODY, Array, Messages

#: How many earlier messages can be a parent, and how many can be remembered at all.
WINDOW, MEMORY = 64, 200
_NEARNESS = (1 - np.log(np.arange(MEMORY + 1).clip(1)) / np.log(MEMORY)).astype(np.float32)


def nearness(distance: Array) -> Array:
    """Map a distance to 1 for an adjacent message, falling to 0 at MEMORY."""
    return _NEARNESS[distance]


class Events:
    """An index of messages by a number, such as their speaker's. Negative numbers are left out."""

    def __init__(self, numbers: Array, rows: Array, size: int) -> None:
        self._step = size + MEMORY
        keys = np.sort((numbers * self._step + rows)[numbers >= 0])
        self._keys = np.concatenate([[-(2**62)], keys, [2**62]])

    def count(self, numbers: Array, rows: Array) -> Array:
        """Count that number's events before the row, plus an offset that cancels in differences."""
        return np.searchsorted(self._keys, numbers * self._step + rows)

    def since(self, numbers: Array, rows: Array) -> Array:
        """The distance to the last event of that number before each row, up to MEMORY."""
        keys = numbers * self._step + rows
        return np.minimum(keys - self._keys[np.searchsorted(self._keys, keys) - 1], MEMORY)

    def until(self, numbers: Array, rows: Array) -> Array:
        """The distance to the next event of that number after each row, up to MEMORY."""
        keys = numbers * self._step + rows
        return np.minimum(self._keys[np.searchsorted(self._keys, keys, "right")] - keys, MEMORY)


class History:
    """The events of one chat."""

    def __init__(self, messages: Messages) -> None:
        size, speaker = len(messages), messages.speaker
        rows = np.arange(size)
        named = np.concatenate([messages.addressee, messages.mentioned])
        self._people = max(speaker.max(), named.max()) + 1
        self.speaks = Events(speaker, rows, size)
        self.is_named = Events(named, np.tile(rows, 2), size)
        self.names = Events(self.pair(np.tile(speaker, 2), named), np.tile(rows, 2), size)
        #: Whom each message names. `partner` falls back on the last person that its speaker named.
        self.target = np.where(messages.addressee != NOBODY, messages.addressee, messages.mentioned)
        aiming = Events(np.where(self.target != NOBODY, speaker, NOBODY), rows, size)
        self.partner_age = aiming.since(speaker, rows + 1)
        latest = self.target[(rows + 1 - self.partner_age).clip(0)]
        self.partner = np.where(self.partner_age < MEMORY, latest, NOBODY)

    def pair(self, speaker: Array, named: Array) -> Array:
        """The number under which `names` files that one person names another."""
        return np.where((speaker >= 0) & (named >= 0), speaker * self._people + named, NOBODY)
