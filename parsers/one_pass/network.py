"""Two ways to read a window, whose errors differ: the encoder, and a convolution over words."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from parsers.common.neural.calibration import Calibration
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import segment_means
from parsers.common.transfer import indices
from parsers.one_pass.pair_network import ArcScores, OnePassExample, PairNetwork
from parsers.one_pass.settings import OnePassSettings

_FILTERS = 256


class WordNetwork(nn.Module):
    """Scores from each unit's words alone. A filter sees three tokens of one unit."""

    def __init__(self, size: int, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout(settings.dropout)
        self.filters = nn.Linear(3 * size, _FILTERS)
        self.pairs = PairNetwork(_FILTERS, labels, settings)

    def forward(
        self, batch: Sequence[OnePassExample], words: Tensor, owners: Tensor
    ) -> list[ArcScores]:
        words = self.dropout(self.norm(words))
        beside = [words.roll(step, 0) * (owners.roll(step) == owners)[:, None] for step in (1, -1)]
        found = self.filters(torch.cat([words, *beside], dim=1)).relu()
        nodes = found.new_zeros(sum(len(example.node_tokens) for example in batch), _FILTERS)
        nodes = nodes.scatter_reduce(0, owners[:, None].expand_as(found), found, "amax")
        passes: list[ArcScores] = self.pairs(batch, nodes)
        return passes


class OnePassNetwork(nn.Module):
    """Returns each member's passes: the encoder's member first, then the word networks."""

    def __init__(self, encoder: Encoder, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        self.encoder = encoder
        self.pairs = PairNetwork(2 * encoder.size, labels, settings)
        size = encoder.transformer.get_input_embeddings().embedding_dim
        self.word_networks = nn.ModuleList(
            WordNetwork(size, labels, settings) for _ in range(settings.word_networks)
        )
        self.calibration = Calibration()

    def forward(self, batch: Sequence[OnePassExample]) -> list[list[ArcScores]]:
        sequences = [example.sequences[0] for example in batch]
        states = self.encoder.packed_states(sequences)
        sizes = np.array([size for example in batch for size in example.node_tokens])
        owners = indices(np.repeat(np.arange(len(sizes)), sizes), states.device)
        firsts = states.index_select(0, indices(sizes.cumsum() - sizes, states.device))
        nodes = torch.cat([firsts, segment_means(states, sizes.tolist())], dim=1)
        ids = indices([token for one in sequences for token in one.ids], states.device)
        words = self.encoder.transformer.get_input_embeddings()(ids).detach()
        return [
            self.pairs(batch, nodes),
            *(one(batch, words, owners) for one in self.word_networks),
        ]
