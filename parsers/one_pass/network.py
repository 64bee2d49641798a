"""The ensemble of `one-pass`: an encoder and a convolution over words, whose errors differ."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from benchmark import Dialogue, Link
from parsers.common.calibration import calibration_error, outcomes, platt_line
from parsers.common.neural.arcs import SequenceBatch
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import segment_means
from parsers.one_pass.pair_network import ArcScores, PairNetwork
from parsers.one_pass.settings import OnePassSettings

_FILTERS = 256
#: Fitting needs this many right links and this many wrong ones, or it would fit noise.
MIN_CALIBRATION_LINKS = 20
_LOGIT_EPSILON = 1e-6


class Calibration(nn.Module):
    """Applies Platt scaling, a linear map of the log-odds. Until fitted, it is the identity."""

    line: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("line", torch.tensor([1.0, 0.0]))

    def forward(self, probabilities: Tensor) -> Tensor:
        slope, intercept = self.line.tolist()
        return torch.sigmoid(slope * probabilities.logit(_LOGIT_EPSILON) + intercept)

    def fit(
        self, gold: Sequence[Dialogue], predicted: Sequence[Sequence[Link]]
    ) -> dict[str, float]:
        """Fit to links with unscaled confidences. Return the calibration error before and after."""
        confidences, right = outcomes(gold, predicted)
        if not right:
            return {}
        raw = torch.tensor(confidences)
        if min(right.count(True), right.count(False)) >= MIN_CALIBRATION_LINKS:
            self.line.copy_(torch.tensor(platt_line(raw.logit(_LOGIT_EPSILON).numpy(), right)))
        stages = {"unscaled": raw.numpy(), "scaled": self(raw).numpy()}
        return {name: round(calibration_error(stages[name], right), 2) for name in stages}


class WordNetwork(nn.Module):
    """Scores arcs from word embeddings alone. Each filter sees three tokens of one unit."""

    def __init__(self, size: int, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout(settings.dropout)
        self.filters = nn.Linear(3 * size, _FILTERS)
        self.pairs = PairNetwork(_FILTERS, labels, settings)

    def forward(self, batch: SequenceBatch, words: Tensor) -> list[ArcScores]:
        """Return the scores of each pass, given the [token, size] embeddings."""
        words, owners = self.dropout(self.norm(words)), batch.token_nodes
        beside = [words.roll(step, 0) * (owners.roll(step) == owners)[:, None] for step in (1, -1)]
        trigrams = self.filters(torch.cat([words, *beside], dim=1)).relu()
        nodes = trigrams.new_zeros(len(batch.node_tokens), _FILTERS)
        nodes = nodes.scatter_reduce(0, owners[:, None].expand_as(trigrams), trigrams, "amax")
        passes: list[ArcScores] = self.pairs(batch, nodes)
        return passes


class OnePassNetwork(nn.Module):
    """An ensemble of one pair network on the encoder's states and any number of word networks."""

    def __init__(self, encoder: Encoder, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        self.encoder = encoder
        self.pairs = PairNetwork(2 * encoder.size, labels, settings)
        size = encoder.transformer.get_input_embeddings().embedding_dim
        self.word_networks = nn.ModuleList(
            WordNetwork(size, labels, settings) for _ in range(settings.word_networks)
        )
        self.calibration = Calibration()

    def forward(self, batch: SequenceBatch) -> list[list[ArcScores]]:
        """Return the scores of each pass of each ensemble member, the encoder's member first."""
        states = self.encoder.packed_states(batch.sequences)
        firsts = states.index_select(0, batch.first_tokens)
        nodes = torch.cat([firsts, segment_means(states, batch.node_tokens)], dim=1)
        words = self.encoder.transformer.get_input_embeddings()(batch.token_ids).detach()
        return [self.pairs(batch, nodes), *(member(batch, words) for member in self.word_networks)]
