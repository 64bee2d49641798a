"""Reading units word by word, from GloVe's vectors or from the encoder's input embeddings."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from benchmark import Context, Dialogue
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.fine_tuning import extended
from parsers.common.neural.precision import MixedPrecision
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.training import TrainingSettings
from parsers.common.neural.window_parser import NeuralParser, W
from parsers.common.neural.word_vectors import encoder_vectors, read_glove
from parsers.common.transfer import indices

VOCABULARY_FILE = "vocabulary.json"
UNKNOWN, BOUNDARY, URL, NUMBER = "<unknown>", "<boundary>", "<url>", "<number>"
#: This many of the most frequent words are kept even without a pretrained vector.
COMMON_WORDS = 1000
_WORD = re.compile(r"(?P<url>(?:https?://|www\.)\S+)|(?P<number>\d+(?:[.,]\d+)*\b)|\w+|[^\w\s]")


class WordSettings(TrainingSettings):
    """The settings of systems that read words instead of subwords."""

    glove: Path | None = Field(None, description="a text file of word vectors; null: the encoder's")
    word_size: int = Field(100, ge=1, description="size of word vectors taken from the encoder")
    unit_tokens: int = Field(48, ge=1)


def split_words(text: str) -> list[str]:
    """Split text into lower-case words and punctuation, with placeholders for URLs and numbers."""
    return [
        URL if word["url"] else NUMBER if word["number"] else word[0]
        for word in _WORD.finditer(text.lower())
    ]


class Vocabulary:
    """The known words, and the vectors that training starts from."""

    def __init__(self, words: list[str], vectors: Tensor) -> None:
        self.words, self.vectors = words, vectors
        self._ids = {word: index for index, word in enumerate(words)}

    def encode(self, text: str, limit: int) -> list[int]:
        """Return the ids of the first `limit` words."""
        return [self._ids.get(word, self._ids[UNKNOWN]) for word in split_words(text)[:limit]]

    @property
    def boundary(self) -> int:
        """The id that marks the start or the end of a unit, so that no unit is empty."""
        return self._ids[BOUNDARY]


class WordGRU(MixedPrecision):
    """A unit's vector is the final states of a BiGRU over its words."""

    def __init__(self, vocabulary: Vocabulary, size: int, dropout: float) -> None:
        super().__init__()
        self.embeddings = nn.Embedding.from_pretrained(vocabulary.vectors.clone(), freeze=False)
        # All the words of a unit share one dropout mask.
        self.dropout = nn.Dropout1d(dropout)
        self.gru = nn.GRU(vocabulary.vectors.shape[1], size // 2, bidirectional=True)

    def uses_bfloat16(self, device: torch.device) -> bool:
        # On CUDA, autocast runs a GRU in fp16 whatever it is told, and its gradients underflow.
        return device.type == "cpu" and super().uses_bfloat16(device)

    def forward(self, units: Sequence[Tokens]) -> Tensor:
        device, lengths = self.embeddings.weight.device, np.array([unit.tokens for unit in units])
        ids = np.zeros((len(units), lengths.max()), dtype=np.int64)
        ids[np.arange(ids.shape[1]) < lengths[:, None]] = [i for unit in units for i in unit.ids]
        # The units are sorted here, because sorting them in `pack_padded_sequence` waits for a GPU.
        order = np.argsort(-lengths, kind="stable")
        words = self.dropout(self.embeddings(indices(ids[order], device)).mT).mT
        packed = pack_padded_sequence(words, torch.from_numpy(lengths[order]), batch_first=True)
        with self.autocast(device):
            finals = self.gru(packed)[1].float()
        return torch.cat(finals.unbind(), dim=1)[indices(order.argsort(), device)]


class WordParser(NeuralParser[W]):
    """A neural parser with a `vocabulary` in place of an encoder, if `reads_words` is true."""

    # With a GloVe file, no encoder is fetched.
    uses_encoder = None
    settings: WordSettings = WordSettings()
    vocabulary: Vocabulary

    @property
    def reads_words(self) -> bool:
        return True

    def start(self, train: Sequence[Dialogue], context: Context) -> None:
        super().start(train, context)
        self.holds_words = self.reads_words

    def start_reader(self, train: Sequence[Dialogue], context: Context) -> None:
        if not self.reads_words:
            super().start_reader(train, context)
            return
        counts = Counter(w for d in train for unit in d.units for w in split_words(unit.text))
        if self.settings.glove is not None:
            known, size = read_glove(self.settings.glove, counts)
        else:
            encoder = Encoder.pretrained(context.encoder)
            known, size = encoder_vectors(encoder, list(counts), self.settings.word_size)
        common = [word for word, _ in counts.most_common(COMMON_WORDS)]
        words = list(dict.fromkeys([UNKNOWN, BOUNDARY, *common, *known]))
        vectors = torch.stack([known.get(word, torch.zeros(size)) for word in words])
        self.vocabulary = Vocabulary(words, vectors)

    def extend_reader(self, train: Sequence[Dialogue]) -> None:
        if not self.reads_words:
            super().extend_reader(train)
            return
        # The old vectors have moved in training, so pretrained ones would not fit beside them.
        counts = Counter(w for d in train for unit in d.units for w in split_words(unit.text))
        words = extended(self.vocabulary.words, [w for w, _ in counts.most_common(COMMON_WORDS)])
        size = self.vocabulary.vectors.shape[1]
        self.vocabulary = Vocabulary(words, torch.zeros(len(words), size))

    def save_reader(self, folder: Path) -> None:
        if not self.reads_words:
            super().save_reader(folder)
            return
        content = {"size": self.vocabulary.vectors.shape[1], "words": self.vocabulary.words}
        (folder / VOCABULARY_FILE).write_text(json.dumps(content), encoding="utf-8")

    def load_reader(self, folder: Path) -> None:
        if not self.reads_words:
            super().load_reader(folder)
            return
        content = json.loads((folder / VOCABULARY_FILE).read_bytes())
        words = content["words"]
        self.vocabulary = Vocabulary(words, torch.zeros(len(words), content["size"]))
