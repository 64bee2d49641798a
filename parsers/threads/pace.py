"""How fast a chat has been going. An hour's silence means much only in a quick one."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from parsers.threads.messages import Array

#: The pace is measured on this many of the latest gaps. Messages within one minute make no gap.
_GAPS = 24
_SLOWEST_MINUTES = 24 * 60


class Pace:
    """The chat's pace at each message, measured on the gaps up to that message."""

    def __init__(self, minute: Array) -> None:
        #: The minutes since the message before; 0 without times.
        self.gap = np.nan_to_num(np.diff(minute, prepend=minute[0])).clip(0)
        seen = np.cumsum(self.gap > 0)
        padded = np.concatenate([np.full(_GAPS, np.inf), self.gap[self.gap > 0]])
        recent, known = np.sort(sliding_window_view(padded, _GAPS))[seen], seen.clip(max=_GAPS)

        def quantile(share: float) -> Array:
            place = (share * (known - 1).clip(0)).astype(int)
            return np.where(known > 0, recent[np.arange(len(minute)), place], 1)

        #: The median gap, in minutes: the unit in which the features measure time.
        self.usual = quantile(0.5).clip(max=_SLOWEST_MINUTES)
        self.features = [
            np.log(self.usual) / 4,
            np.log(quantile(0.85) / self.usual).clip(max=10) / 4,
            np.log(self.usual / quantile(0.15)).clip(0) / 4,
            (recent < self.gap[:, None]).sum(axis=1) / known.clip(1),
            np.log1p(self.gap.clip(max=14 * _SLOWEST_MINUTES)) / 4,
            np.sqrt(known / _GAPS),
        ]
