"""Numbers for the strings that training saw."""

from collections import Counter
from collections.abc import Iterable


class Vocabulary:
    """`names` is all that a saved model needs of it."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def numbers(self, names: Iterable[str]) -> list[int]:
        """Those of the known names."""
        return [self._numbers[name] for name in names if name in self._numbers]


def frequent(groups: Iterable[Iterable[str]], at_least: int = 2) -> list[str]:
    """The names that occur so often, sorted."""
    counts = Counter(name for group in groups for name in group)
    return sorted(name for name, count in counts.items() if count >= at_least)
