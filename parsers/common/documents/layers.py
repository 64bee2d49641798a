"""Layers of the neural DISRPT systems."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from parsers.common.transfer import indices, send

#: A character CNN reads at most this many characters from the start of a word.
WORD_CHARACTERS = 20
_CHARACTER_SIZE = 16


class BiLSTM(nn.Module):
    """A BiLSTM over concatenated sequences. It pads, as packing forgoes the CPU's fast kernel."""

    def __init__(self, input_size: int, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        inputs = [input_size] + [2 * size] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(width, size, batch_first=True) for width in inputs)
        self.backwards = nn.ModuleList(nn.LSTM(width, size, batch_first=True) for width in inputs)
        self.dropout = nn.Dropout(dropout)

    def forward(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        """Map vectors of [item, input_size] to states of [item, 2 * size]."""
        items = torch.arange(len(vectors)).split(list(lengths))
        padded = pad_sequence(list(items), batch_first=True, padding_value=-1)
        mirrored = send(torch.cat([sequence.flip(0) for sequence in items]), vectors.device)
        grid = send(padded, vectors.device)
        # Padding comes last, so it affects no real item.
        real = send((padded.flatten() >= 0).nonzero()[:, 0], vectors.device)

        def run(lstm: nn.Module, ordered: Tensor) -> Tensor:
            states: Tensor = lstm(ordered[grid])[0]
            return states.flatten(0, 1)[real]

        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            vectors = self.dropout(vectors)
            behind = run(backwards, vectors[mirrored])[mirrored]
            vectors = torch.cat([run(forwards, vectors), behind], dim=1)
        return vectors


class FeatureSum(nn.Module):
    """The sum of a vector for each feature."""

    def __init__(self, feature_count: int, size: int) -> None:
        super().__init__()
        self.vectors = nn.EmbeddingBag(max(feature_count, 1), size, mode="sum")
        nn.init.normal_(self.vectors.weight, std=0.1)

    def forward(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """The sum of each row's feature vectors, as [row, size]."""
        device = self.vectors.weight.device
        numbers = indices([number for row in rows for number in row], device)
        offsets = indices([0, *accumulate(map(len, rows[:-1]))], device)
        summed: Tensor = self.vectors(numbers, offsets)
        return summed


class CharacterCNN(nn.Module):
    """A convolution over three characters, pooled over the word."""

    def __init__(self, character_count: int, filters: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(character_count + 1, _CHARACTER_SIZE, padding_idx=0)
        self.convolution = nn.Conv1d(_CHARACTER_SIZE, filters, 3, padding=1)

    def forward(self, words: Sequence[Sequence[int]]) -> Tensor:
        """The words' vectors, as [word, filters]. None depends on the other words' lengths."""
        width = max(1, *map(len, words))
        rows = [[character + 1 for character in word] + [0] * (width - len(word)) for word in words]
        ids = indices(rows, self.characters.weight.device)
        found = self.convolution(self.characters(ids).transpose(1, 2)).relu()
        pooled: Tensor = (found * (ids > 0)[:, None]).amax(dim=2)
        return pooled
