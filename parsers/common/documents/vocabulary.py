"""Numbers for the strings that training saw."""

from collections import Counter
from collections.abc import Iterable


class Vocabulary:
    """Gives each name a number. A saved model needs to keep only `names`."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def numbers(self, names: Iterable[str]) -> list[int]:
        """The numbers of the known names. Unknown names are left out."""
        return [self._numbers[name] for name in names if name in self._numbers]


def frequent(groups: Iterable[Iterable[str]]) -> list[str]:
    """The names that occur at least twice, sorted."""
    counts = Counter(name for group in groups for name in group)
    return sorted(name for name, count in counts.items() if count >= 2)
