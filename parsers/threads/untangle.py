"""Our own system for threads: a quick pass over all candidates, and a careful one over the best."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from benchmark import Card, Context, Dialogue
from parsers.common.calibration import outcomes, platt_line
from parsers.common.logs import labelled_with
from parsers.threads import relations
from parsers.threads.decoding import Choice, likeliest_threads
from parsers.threads.features import Chat
from parsers.threads.labelled import Labelled
from parsers.threads.network import Shape
from parsers.threads.passes import all_candidates, chances_of, shortlists
from parsers.threads.ranker import Ranker
from parsers.threads.second_pass import AHEAD
from parsers.threads.settings import UntangleSettings
from parsers.threads.variations import varied

if TYPE_CHECKING:
    from parsers.threads.training import Rows

#: Training hides the later messages for this share of rows, as a stream never has them.
_WITHOUT_FUTURE = 0.15
_LEAST_CALIBRATION_LINKS = 200


class Untangle(Ranker):
    """The second pass sees the first one's threads, and the messages that follow."""

    card = Card(
        paper="ours, 2026",
        encoding="pooled word vectors",
        decoding="two passes; the likeliest thread, then its best link",
        features="distance, time, pace, speakers, names, shared words, the first pass's threads",
    )
    uses_gpu = False
    settings: UntangleSettings = UntangleSettings()
    state_names = ("words", "calibration", "relation_names", "is_paced")
    #: The slope and the intercept that turn a link's log-odds into its confidence.
    calibration: Sequence[float] = (1.0, 0.0)
    #: The relations' names, which are empty unless `learn_relations` was called.
    relation_names: Sequence[str] = ()

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        super().fit(train, dev, context)
        self._calibrate([log for log in dev if labelled_with(log) == "links"])

    def learn(self, logs: list[Labelled], context: Context) -> None:
        from parsers.threads.training import train

        settings, size = self.settings, self.vocabulary.size
        self.is_paced = self.is_paced or not self.networks  # a starting model keeps its features
        self.networks["first"] = train(
            Shape(settings.width, settings.word_size),
            size,
            [
                partial(self._first_rows, logs, f"{context.seed}/{n}")
                for n in range(settings.epochs)
            ],
            settings,
            context.seed,
            lambda done: context.progress("first pass", done, 1),
            self.networks.get("first"),
        )
        # The ensemble members share the drawn epochs, each in another order.
        draw = cache(lambda epoch: self._second_rows(logs, f"{context.seed}/second/{epoch}"))
        for member in range(settings.members):
            self.networks[f"second{member}"] = train(
                Shape(settings.second_width, settings.second_word_size, compares=True),
                size,
                [
                    partial(draw, (member + n) % settings.second_epochs)
                    for n in range(settings.second_epochs)
                ],
                settings,
                hash((context.seed, member)) % 2**32,
                partial(self._report, member),
                self.networks.get(f"second{member}"),
            )

    def learn_relations(self, train: Sequence[Dialogue]) -> None:
        """After `fit`, learn to name each link from dialogues whose links have relations."""
        chats = [(self.chat(dialogue), dialogue.links) for dialogue in train if dialogue.links]
        self.relation_names, self.networks["relations"] = relations.fit(chats)

    def choose(self, chat: Chat, start: int, stated: Mapping[int, int]) -> Iterable[Choice]:
        members = [self.networks[name] for name in self.networks if name.startswith("second")]
        blocks = shortlists(self.networks["first"], chat, start, stated)
        scored = ((block, chances_of(members, chat, block)) for block in blocks)
        choices = list(likeliest_threads(scored, stated))
        slope, intercept = self.calibration
        odds = slope * _log_odds([chance for _, _, chance in choices]) + intercept
        return [
            (row, parent, 1.0 if row in stated else chance)
            for (row, parent, _), chance in zip(
                choices, (1 / (1 + np.exp(-odds))).tolist(), strict=True
            )
        ]

    def relations(self, chat: Chat, choices: Sequence[Choice]) -> Sequence[str | None]:
        if not (self.relation_names and choices):
            return super().relations(chat, choices)
        found = relations.predict(
            self.networks["relations"], chat, [choice[:2] for choice in choices]
        )
        return [self.relation_names[number] for number in found]

    def _report(self, member: int, done: float) -> None:
        self.context.progress("second pass", member + done, self.settings.members)

    def _chats(self, logs: list[Labelled], seed: str) -> Iterator[tuple[Labelled, Chat]]:
        rng = random.Random(seed)
        for log in logs:
            for variant in varied(log, self.settings.variation, self.is_paced, rng):
                yield variant, Chat(variant.messages, self.vocabulary, self.is_paced)

    def _first_rows(self, logs: list[Labelled], seed: str) -> "Rows":
        from parsers.threads.training import gather

        chats = self._chats(logs, seed)
        return gather((log, chat, all_candidates(chat, log.start)) for log, chat in chats)

    def _second_rows(self, logs: list[Labelled], seed: str) -> "Rows":
        from parsers.threads.training import gather

        first, chats = self.networks["first"], self._chats(logs, seed)
        rows = gather((log, chat, shortlists(first, chat, log.start)) for log, chat in chats)
        rng = random.Random(seed)
        rows.pairs[[rng.random() < _WITHOUT_FUTURE for _ in rows.pairs], :, -AHEAD:] = 0
        return rows

    def _calibrate(self, dev: Sequence[Dialogue]) -> None:
        """Platt scaling, on whether each predicted link of dev is a gold one."""
        inherited, self.calibration = self.calibration, (1.0, 0.0)
        chances, is_right = outcomes(dev, self.predict(dev))
        is_enough = len(chances) >= _LEAST_CALIBRATION_LINKS and len(set(is_right)) == 2
        self.calibration = platt_line(_log_odds(chances), is_right) if is_enough else inherited


def _log_odds(chances: Sequence[float]) -> np.ndarray:
    inside = np.clip(chances, 1e-4, 1 - 1e-4)
    return np.log(inside / (1 - inside))
