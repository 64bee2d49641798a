"""One vector for each sequence that the encoder reads."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.functional import batch_norm

from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import segment_means
from parsers.common.neural.tokenization import Tokens


def sequence_vectors(encoder: Encoder, sequences: Sequence[Tokens], mean: bool) -> Tensor:
    """Return [sequence, size] vectors: the mean token state if `mean`, and else the first."""
    if not mean:
        return encoder.first_states(sequences)
    lengths = [sequence.tokens for sequence in sequences]
    return segment_means(encoder.packed_states(sequences), lengths)


class Standardisation(nn.BatchNorm1d):
    """Batch normalisation without weights.

    An encoder's vectors differ little from each other until it has been fine-tuned for long. A
    short training learns from them only once those differences are scaled up.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size, affine=False)

    def forward(self, input: Tensor) -> Tensor:
        # A single vector has no variance, so it takes the running statistics.
        from_batch = self.training and len(input) > 1
        return batch_norm(input, self.running_mean, self.running_var, training=from_batch)
