"""SegFormers: a fine-tuned transformer with a linear layer on top."""

from collections.abc import Sequence

from torch import Tensor, nn

from benchmark import Card
from parsers.common.documents import tags
from parsers.common.documents.parser import DocumentParser
from parsers.common.documents.tagger import Tagger, TaggerSettings, WordSpan
from parsers.common.neural.encoder import Encoder


class LinearTagger(Tagger):
    def __init__(self, encoder: Encoder, task: str, settings: TaggerSettings) -> None:
        super().__init__(encoder, task, settings)
        output = nn.Linear(encoder.size, tags.tag_count(task))
        self.output = nn.Sequential(nn.Dropout(settings.dropout), output)

    def word_scores(self, batch: Sequence[WordSpan]) -> Tensor:
        scores: Tensor = self.output(self.word_states(batch))
        return scores


class SegFormers(DocumentParser):
    """A tagger that reads one sentence at a time, or plain input in windows."""

    tasks = tags.TAGGING
    card = Card(
        paper="Bakshi and Sharma 2021",
        encoding="fine-tuned transformer",
        decoding="softmax per token",
        features="none",
    )
    holds_words = False
    settings: TaggerSettings = TaggerSettings(
        epochs=5, encoder_rate=1e-5, head_rate=1e-5, batch_tokens=256
    )

    def build_network(self) -> LinearTagger:
        return LinearTagger(self.encoder, self.task, self.settings)
