"""The linear and the feed-forward model of Kummerfeld et al. (2019)."""

from collections.abc import Iterable, Mapping

from benchmark import Card, Context
from parsers.threads.decoding import Choice, likeliest_links
from parsers.threads.features import Chat
from parsers.threads.labelled import Labelled
from parsers.threads.network import Shape
from parsers.threads.passes import all_candidates, chances_of
from parsers.threads.ranker import Ranker
from parsers.threads.settings import RankerSettings

_CARD = {
    "paper": "Kummerfeld et al. 2019",
    "decoding": "best earlier message, or a start",
    "features": "distance, time, speakers, names, shared words",
}


class FeedForward(Ranker):
    """Two layers over hand-made features and the word vectors of both messages."""

    card = Card(encoding="pooled word vectors", **_CARD)
    uses_gpu = False
    settings = RankerSettings(width=512, word_size=50, epochs=4, rate=2e-3)

    def learn(self, logs: list[Labelled], context: Context) -> None:
        from parsers.threads.training import gather, train

        settings = self.settings
        chats = ((log, Chat(log.messages, self.vocabulary)) for log in logs)
        rows = gather(
            (log, chat, all_candidates(chat, log.start, basic=True)) for log, chat in chats
        )
        self.networks["ranker"] = train(
            Shape(settings.width, settings.word_size),
            self.vocabulary.size,
            [lambda: rows] * settings.epochs,
            settings,
            context.seed,
            lambda done: context.progress("training", done, 1),
            self.networks.get("ranker"),
        )

    def choose(self, chat: Chat, start: int, stated: Mapping[int, int]) -> Iterable[Choice]:
        members, blocks = [self.networks["ranker"]], all_candidates(chat, start, basic=True)
        return likeliest_links((block, chances_of(members, chat, block)) for block in blocks)


class Linear(FeedForward):
    """One weight for each hand-made feature."""

    card = Card(encoding="none", **_CARD)
    uses_gpu = False
    settings = RankerSettings(width=0, word_size=0, epochs=4, rate=5e-2, weight_decay=0)
