"""What the systems share: they rank each message's candidates, and differ in how."""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from safetensors.numpy import load_file, save_file
from threadpoolctl import ThreadpoolController

from benchmark import BenchmarkError, Context, Dialogue, Link, load_model
from parsers.common.logs import context_lines, labelled_with, spoken
from parsers.common.saving import WEIGHTS_FILE, SavedParser
from parsers.threads.decoding import Choice
from parsers.threads.features import Chat
from parsers.threads.labelled import Labelled
from parsers.threads.messages import Array, MessageReader
from parsers.threads.settings import RankerSettings
from parsers.threads.words import Vocabulary, count_words

#: NumPy gets one thread: its matrices are small, and on a busy machine threads wait for each other.
_on_one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")
_SHARES = (1, 0.75, 0.5, 0.25, 0)
_Networks = dict[str, dict[str, Array]]


class Ranker(SavedParser):
    """Ranks each message's candidates. A server's line is a thread of its own, never a parent."""

    tasks = ("threads",)
    uses_encoder = False
    settings: RankerSettings = RankerSettings()
    holds_words = True
    state_names: ClassVar[tuple[str, ...]] = ("words",)
    words: dict[str, float]
    #: The weights of each network, by its name.
    networks: _Networks
    #: Whether its features measure time by the chat's own pace.
    is_paced = False
    _is_fine_tuned = False

    @abstractmethod
    def learn(self, logs: list[Labelled], context: Context) -> None:
        """Train and fill `networks`, starting from any networks that it already holds."""

    @abstractmethod
    def choose(self, chat: Chat, start: int, stated: Mapping[int, int]) -> Iterable[Choice]:
        """The links of the rows from `start` on. `stated` has the parents that are known."""

    def relations(self, chat: Chat, choices: Sequence[Choice]) -> Sequence[str | None]:
        """The relation of each link. By default they are all None."""
        return [None] * len(choices)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        self.context = context
        train = [self._completed(log) if labelled_with(log) == "replies" else log for log in train]
        if not self._is_fine_tuned:
            self.words, self.networks = count_words(train, self.settings.vocabulary), {}
        self.vocabulary = Vocabulary(self.words)
        logs = [log for log in train if max(spoken(log), default=-1) >= context_lines(log)]
        if not logs:
            raise BenchmarkError("There is no message to learn from. Add some to the train split.")
        earlier = dict(self.networks)
        with _on_one_thread():
            self.learn([Labelled.of(log, self.vocabulary) for log in logs], context)
        if earlier and dev:
            self._blend(earlier, dev, context)

    def start_from(self, folder: Path) -> None:
        earlier, self._is_fine_tuned = self.load(folder), True
        vars(self).update({key: getattr(earlier, key) for key in (*self.state_names, "networks")})

    def predict(self, dialogues: Sequence[Dialogue]) -> list[list[Link]]:
        answers = []
        for done, log in enumerate(dialogues):
            self.context.progress("predicting", done, len(dialogues))
            with _on_one_thread():
                answers.append(self._links(log))
        return answers

    def chat(self, log: Dialogue) -> Chat:
        """The log as a `Chat`, with a row for each of `spoken(log)`, which must not be empty."""
        units = [log.units[line] for line in spoken(log)]
        return Chat(MessageReader(self.vocabulary).read(units), self.vocabulary, self.is_paced)

    def save_weights(self, folder: Path) -> None:
        arrays = {
            f"{network}/{name}": weight.astype(np.float16)
            for network, weights in self.networks.items()
            for name, weight in weights.items()
        }
        save_file(arrays, folder / WEIGHTS_FILE)

    def load_weights(self, folder: Path) -> None:
        self.networks = {}
        for key, weight in sorted(load_file(folder / WEIGHTS_FILE).items()):
            network, name = key.split("/")
            self.networks.setdefault(network, {})[name] = weight.astype(np.float32)

    def parameter_count(self) -> int:
        return sum(weight.size for weights in self.networks.values() for weight in weights.values())

    def _blend(self, earlier: _Networks, dev: Sequence[Dialogue], context: Context) -> None:
        """Keep as much of a fine-tuning's change as is best on dev. A few labels can mislead."""
        tuned, shown = self.networks, [replace(log, links=()) for log in dev]

        def score(share: float) -> float:
            self.networks = _between(earlier, tuned, share)
            return context.score(dev, self.predict(shown))

        share = context.notes["share_of_fine_tuning"] = max(_SHARES, key=score)
        self.networks = _between(earlier, tuned, share)

    def _completed(self, log: Dialogue) -> Dialogue:
        """The starting model, or else the bundled one, labels the messages without a stated reply.

        From stated replies alone, a model would never learn thread starts or self-continuations.
        """
        stated = replace(log, links=tuple(replace(link, known=True) for link in log.links))
        if self._is_fine_tuned:
            found = self._links(stated)
        else:
            [found] = load_model().predict([stated])
            self.context.notes["caveat"] = (
                "the bundled model labelled the training messages without a stated reply"
            )
        replies = {link.dependent for link in log.links}
        return replace(
            log, links=(*log.links, *(link for link in found if link.dependent not in replies))
        )

    def _links(self, log: Dialogue) -> list[Link]:
        lines = spoken(log)
        if (start := bisect_left(lines, context_lines(log))) == len(lines):
            return []
        chat, rows = self.chat(log), {line: row for row, line in enumerate(lines)}
        known = (link for link in log.links if link.known and link.head < link.dependent)
        stated = {
            rows[link.dependent]: rows[link.head]
            for link in known
            if {link.head, link.dependent} <= rows.keys()
        }
        choices = list(self.choose(chat, start, stated))
        return [
            Link(lines[parent], lines[row], relation, min(chance, 1.0))
            for (row, parent, chance), relation in zip(
                choices, self.relations(chat, choices), strict=True
            )
        ]


def _between(earlier: _Networks, tuned: _Networks, share: float) -> _Networks:
    """Interpolate between the earlier and the tuned weights, rounded as they are when saved."""

    def blended(network: str, name: str) -> Array:
        old, new = earlier.get(network, tuned[network])[name], tuned[network][name]
        return (old + share * (new - old)).astype(np.float16).astype(np.float32)

    return {key: {name: blended(key, name) for name in tuned[key]} for key in tuned}
