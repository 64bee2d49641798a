"""The layers of a BERT or RoBERTa, run on sequences that lie end to end.

Only attention needs to know where a sequence ends. Everything else, which is nearly all of the
arithmetic, sees one matrix of real tokens: no padding, and one call for each weight.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from parsers.common.neural.batching import length_buckets
from parsers.common.neural.int8 import Int8Linear, Quantised, quantise
from parsers.common.neural.tokenization import Tokens
from parsers.common.transfer import indices, send

#: These architectures lay out their layers and positions as this module expects.
MODEL_TYPES = ("bert", "roberta", "xlm-roberta")
# These limit the share of padding in attention. A CPU's cost is per token, and a GPU's per call.
CPU_PADDING, GPU_PADDING = 0.25, 0.75
# cuDNN's backend is left out: it builds a plan for each new shape, which nearly every batch has.
ATTENTION_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
#: On these devices, fused attention always supports dropout. MPS refuses it in a frozen layer.
FUSED_DROPOUT = ("cpu", "cuda")


class Bucket(NamedTuple):
    """Sequences of similar length, which attend in one call."""

    sequences: Tensor
    #: This [sequence, place] tensor holds each token's row. Padding repeats the last token's row.
    rows: Tensor
    #: The [sequence, 1, 1, place] mask is true for real tokens. Without padding, it is None.
    mask: Tensor | None


class Layout:
    """Records where each sequence lies among the rows of a [token, size] matrix."""

    def __init__(self, sequences: Sequence[Tokens], device: torch.device) -> None:
        lengths = np.array([sequence.tokens for sequence in sequences])
        starts = lengths.cumsum() - lengths
        padding = CPU_PADDING if device.type == "cpu" else GPU_PADDING
        groups = length_buckets(lengths.tolist(), padding, budget=4 * int(lengths.sum()))
        self.buckets: list[Bucket] = []
        token_places, offset = np.empty(lengths.sum(), dtype=np.int64), 0
        for group in groups:
            places, ends = np.arange(lengths[group[0]]), lengths[group, None]
            rows, is_real = starts[group, None] + np.minimum(places, ends - 1), places < ends
            mask = None if is_real.all() else send(is_real[:, None, None], device)
            self.buckets.append(Bucket(indices(group, device), indices(rows, device), mask))
            token_places[rows[is_real]] = offset + np.flatnonzero(is_real)
            offset += rows.size
        self.firsts = indices(starts, device)
        #: These locate each token, and each sequence, in the buckets' concatenated results.
        self.token_places = indices(token_places, device)
        self.sequence_places = indices(np.argsort(np.concatenate(groups)), device)


def embed(embeddings: Any, sequences: Sequence[Tokens], has_segments: bool) -> Tensor:
    """Return the input of the lowest layer, as [token, size]."""
    lengths = np.array([sequence.tokens for sequence in sequences])
    places = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    second_starts = [sequence.second_segment or sequence.tokens for sequence in sequences]
    seconds = np.repeat(second_starts, lengths)
    ids = np.fromiter(chain.from_iterable(sequence.ids for sequence in sequences), np.int64)
    # RoBERTa's positions start after its padding index.
    positions = places + getattr(embeddings, "padding_idx", -1) + 1
    table = np.stack([ids, positions, (places >= seconds) & has_segments])[:, None]
    names = ("input_ids", "position_ids", "token_type_ids")
    inputs = indices(table, embeddings.word_embeddings.weight.device)
    states: Tensor = embeddings(**dict(zip(names, inputs, strict=True)))[0]
    return states


def run_layer(layer: Any, states: Tensor, layout: Layout, firsts_only: bool = False) -> Tensor:
    """Return the layer's output for every token, or only for the first of each sequence."""
    attention = layer.attention.self
    inputs = _converted(states, attention.key)
    keys, values = attention.key(inputs), attention.value(inputs)
    queries = attention.query(states[layout.firsts] if firsts_only else inputs)

    def by_head(vectors: Tensor, rows: Tensor) -> Tensor:
        chosen = vectors.index_select(0, rows.flatten())
        return chosen.view(*rows.shape, attention.num_attention_heads, -1).transpose(1, 2)

    mixtures = []
    for bucket in layout.buckets:
        asking = by_head(queries, bucket.sequences[:, None] if firsts_only else bucket.rows)
        asked = by_head(keys, bucket.rows), by_head(values, bucket.rows)
        mixture = _attend(asking, *asked, bucket.mask, attention.dropout)
        mixtures.append(mixture.transpose(1, 2).reshape(-1, states.shape[1]))
    places = layout.sequence_places if firsts_only else layout.token_places
    residual = states[layout.firsts] if firsts_only else states
    attended = layer.attention.output(torch.cat(mixtures).index_select(0, places), residual)
    output: Tensor = layer.output(layer.intermediate(attended), attended)
    return output


def _converted(states: Tensor, projection: torch.nn.Module) -> Tensor | Quantised:
    """Convert the states once, or the query, key and value projections would each do it."""
    if isinstance(projection, Int8Linear):
        return quantise(states)
    kind = states.device.type
    return states.bfloat16() if kind != "meta" and torch.is_autocast_enabled(kind) else states


def _attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, dropout: torch.nn.Dropout
) -> Tensor:
    kind, rate = queries.device.type, dropout.p if dropout.training else 0.0
    is_fused_slower = kind == "cpu" and queries.dtype == torch.bfloat16
    if is_fused_slower or (rate and kind not in FUSED_DROPOUT):
        scores = (queries * queries.shape[-1] ** -0.5) @ keys.mT
        if mask is not None:  # Adding in place costs the backward pass nothing.
            scores += torch.zeros_like(mask, dtype=scores.dtype).masked_fill(~mask, -torch.inf)
        mixture: Tensor = dropout(scores.softmax(dim=-1)) @ values
        return mixture
    with sdpa_kernel(ATTENTION_BACKENDS):
        return scaled_dot_product_attention(queries, keys, values, mask, dropout_p=rate)
