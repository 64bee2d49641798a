"""Making a saved model smaller, with fewer subwords and one byte for each weight."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from benchmark import BenchmarkError
from parsers.common.neural.encoder import Encoder

_SCALES = ".row_scales"
_LEVELS = 127


def keep_word_pieces(encoder: Encoder, size: int) -> None:
    """Drop the rarest subwords. Every character stays, so words split into shorter subwords."""
    tokenizer = encoder.tokenizer.pretrained
    backend = tokenizer.backend_tokenizer
    if type(backend.model).__name__ != "WordPiece":
        raise BenchmarkError("word_pieces needs an encoder with BERT's tokenizer. Set it to null.")
    ids: dict[str, int] = backend.get_vocab()
    last_special = max(tokenizer.all_special_ids)

    def is_needed(piece: str) -> bool:
        return ids[piece] <= last_special or len(piece.removeprefix("##")) == 1

    needed = list(filter(is_needed, ids))
    # BERT lists its subwords from the most frequent to the rarest.
    others = sorted(
        (p for p in ids if not (is_needed(p) or p.startswith("[unused"))), key=ids.__getitem__
    )
    kept = sorted(needed + others[: max(size - len(needed), 0)], key=ids.__getitem__)
    vocabulary = {piece: place for place, piece in enumerate(kept)}
    backend.model = type(backend.model)(vocabulary, unk_token=tokenizer.unk_token)
    table = encoder.transformer.get_input_embeddings()
    rows = table.weight.detach()[[ids[piece] for piece in kept]]
    table.weight = nn.Parameter(rows, table.weight.requires_grad)
    table.num_embeddings = encoder.transformer.config.vocab_size = len(kept)


def packed(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Round each matrix to int8, with a scale for each row."""
    stored = dict(weights)
    for name, matrix in weights.items():
        if matrix.ndim == 2 and matrix.is_floating_point():
            scales = (matrix.abs().amax(1, keepdim=True) / _LEVELS).clamp(min=1e-12)
            stored[name] = (matrix / scales).round().to(torch.int8)
            stored[name + _SCALES] = scales
    return stored


def unpacked(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Undo `packed`. Weights that were never packed are returned unchanged."""
    return {
        name: weight * stored[name + _SCALES] if name + _SCALES in stored else weight
        for name, weight in stored.items()
        if not name.endswith(_SCALES)
    }
