"""A pretrained transformer that encodes sequences of mixed lengths with little or no padding."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel

from benchmark import BenchmarkError
from parsers.common.neural import unpadded
from parsers.common.neural.batching import by_tokens, length_buckets
from parsers.common.neural.encoder_files import load_transformer
from parsers.common.neural.memory import spare_bytes
from parsers.common.neural.precision import MixedPrecision, has_bfloat16
from parsers.common.neural.tokenization import Tokenizer, Tokens
from parsers.common.transfer import indices, send

# These limit the share of padding and the tokens in one call. On a CPU, every padding token costs
# time, and batches that fit the cache are faster. On a GPU, the cost is per call.
CPU_BUCKETS = (0.06, 2048)
GPU_BUCKETS = (0.25, 32768)


def supports_bfloat16(device: torch.device) -> bool:
    """Return whether the device is a GPU that computes in bf16."""
    return device.type != "cpu" and has_bfloat16(device)


class _Memory(dict[Tokens, Tensor]):
    """Caches the frozen layers' output for each sequence. Copies of an encoder share it."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Encoder(MixedPrecision):
    """A transformer with its tokenizer. It returns float32, whatever precision it computes in."""

    def __init__(self, transformer: Any, tokenizer: Any) -> None:
        super().__init__()
        if not hasattr(transformer, "embeddings"):
            raise BenchmarkError(
                f"A {transformer.config.model_type} model is not an encoder. "
                "Pass --encoder one like BERT, RoBERTa, DeBERTa or MPNet."
            )
        if getattr(transformer, "pooler", None) is not None:
            transformer.pooler = None
        self.transformer = transformer
        self.tokenizer = Tokenizer(tokenizer)
        self._memory = _Memory()
        self._is_unpadded = transformer.config.model_type in unpadded.MODEL_TYPES
        self.size: int = transformer.config.hidden_size
        # RoBERTa reserves two of its positions.
        self.max_tokens: int = min(
            getattr(transformer.config, "max_position_embeddings", 514) - 2,
            tokenizer.model_max_length,
        )

    @property
    def device(self) -> torch.device:
        return torch.device(self.transformer.device)

    @classmethod
    def pretrained(cls, source: str) -> Self:
        """Load weights and tokenizer from a folder or by a Hugging Face name."""
        from transformers import AutoTokenizer  # The import is slow, so it is deferred.

        try:
            return cls(load_transformer(source), AutoTokenizer.from_pretrained(source))
        except (OSError, ValueError) as error:
            raise BenchmarkError(
                f"The encoder {source} cannot be loaded: {error} "
                "Pass --encoder a Hugging Face name, or a folder that `save_pretrained` wrote."
            ) from error

    @classmethod
    def untrained(cls, folder: Path) -> Self:
        """Build the architecture that `save_architecture` wrote, for a saved model's weights."""
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        config = AutoConfig.from_pretrained(folder, local_files_only=True)
        transformer = AutoModel.from_config(config, dtype=torch.float32)
        return cls(transformer, AutoTokenizer.from_pretrained(folder, local_files_only=True))

    def save_architecture(self, folder: Path) -> None:
        """Write configuration and tokenizer, so that a saved model needs no download."""
        self.transformer.config.save_pretrained(folder)
        self.tokenizer.pretrained.save_pretrained(folder)

    def freeze(self, word_embeddings: bool, layers: int) -> None:
        """Stop training the word embeddings, or all embeddings and the lowest `layers`."""
        if word_embeddings:
            self.transformer.get_input_embeddings().requires_grad_(False)
        if layers:
            for module in (self.transformer.embeddings, *self._layers()[:layers]):
                module.requires_grad_(False)

    def keep_layers(self, count: int) -> None:
        """Drop the layers above the lowest `count`."""
        del self._layers()[count:]
        config = self.transformer.config
        config.num_hidden_layers = min(count, config.num_hidden_layers)
        # ModernBERT and Longformer list these per layer, and refuse a list of another length.
        for name in ("layer_types", "attention_window"):
            if isinstance(per_layer := getattr(config, name, None), list):
                setattr(config, name, per_layer[:count])

    def set_dropout(self, rate: float) -> None:
        """Replace the dropout rates that the encoder was published with."""
        for module in self.transformer.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate

    def prefers_bfloat16(self, device: torch.device) -> bool:
        return supports_bfloat16(device)

    def token_states(self, sequences: Sequence[Tokens]) -> list[Tensor]:
        """Return a [tokens, size] tensor for each sequence."""
        if not sequences:
            return []
        lengths = [sequence.tokens for sequence in sequences]
        return list(self.packed_states(sequences).split(lengths))

    def packed_states(self, sequences: Sequence[Tokens]) -> Tensor:
        """Return the token states of all sequences end to end, as [tokens, size]."""
        return self._encode(sequences, firsts_only=False)

    def first_states(self, sequences: Sequence[Tokens]) -> Tensor:
        """Return the first token's state of each sequence, as [sequences, size]."""
        return self._encode(sequences, firsts_only=True)

    def remember(self, sequences: Sequence[Tokens], progress: Callable[[int, int], None]) -> None:
        """Run the frozen layers on these sequences, and cache their output until `forget`.

        All sequences are run now, so that a resumed training uses the same batches and gets the
        same rounding. Nothing is cached if the frozen layers have dropout, or if memory is short.
        """
        distinct, device = list(dict.fromkeys(sequences)), self.device
        size = 4 * self.size * sum(sequence.tokens for sequence in distinct)
        if not self._constant_layers() or size > spare_bytes(device):
            return
        parts = list(by_tokens(distinct, self._limits()[1]))
        with self.autocast(device):
            for done, part in enumerate(parts, 1):
                states, layout = self._embed(part), unpadded.Layout(part, device)
                for layer in self._constant_layers():
                    states = unpadded.run_layer(layer, states, layout)
                self._memory.update(zip(part, states.split([s.tokens for s in part]), strict=True))
                progress(done, len(parts))

    def forget(self) -> None:
        """Free what `remember` has kept."""
        self._memory.clear()

    def _encode(self, sequences: Sequence[Tokens], firsts_only: bool) -> Tensor:
        with self.autocast(self.device):
            if not self._is_unpadded:
                return self._encode_padded(sequences, firsts_only).float()
            return self._encode_unpadded(sequences, firsts_only).float()

    def _encode_unpadded(self, sequences: Sequence[Tokens], firsts_only: bool) -> Tensor:
        layers = list(self._layers())
        if self._memory and all(sequence in self._memory for sequence in sequences):
            inputs = torch.cat([self._memory[sequence] for sequence in sequences])
            layers = layers[len(self._constant_layers()) :]
        else:
            # One call embeds everything, because each call makes a gradient for the whole table.
            inputs = self._embed(sequences)
        parts, outputs = list(by_tokens(sequences, self._limits()[1])), []
        sizes = [sum(sequence.tokens for sequence in part) for part in parts]
        for part, states in zip(parts, inputs.split(sizes), strict=True):
            layout = unpadded.Layout(part, self.device)
            for layer in layers:
                is_last = layer is layers[-1]
                states = unpadded.run_layer(layer, states, layout, firsts_only and is_last)
            outputs.append(states[layout.firsts] if firsts_only and not layers else states)
        return torch.cat(outputs)

    def _embed(self, sequences: Sequence[Tokens]) -> Tensor:
        return unpadded.embed(self.transformer.embeddings, sequences, self._has_segments())

    def _encode_padded(self, sequences: Sequence[Tokens], firsts_only: bool) -> Tensor:
        """Encode with the forward pass of `transformers`, which works for any architecture."""
        device, lengths = self.device, [sequence.tokens for sequence in sequences]
        if self.training and device.type not in unpadded.FUSED_DROPOUT:
            self.transformer.set_attn_implementation("eager")
        starts: dict[int, int] = {}
        tables, rows = [], 0
        for bucket in length_buckets(lengths, *self._limits()):
            inputs = self._pad([sequences[index] for index in bucket])
            with sdpa_kernel(unpadded.ATTENTION_BACKENDS):
                output = self.transformer(**{k: send(ids, device) for k, ids in inputs.items()})
            hidden = output.last_hidden_state[:, :1] if firsts_only else output.last_hidden_state
            starts |= {index: rows + row * hidden.shape[1] for row, index in enumerate(bucket)}
            tables.append(hidden.flatten(0, 1))
            rows += len(tables[-1])
        wanted = [starts[i] + np.arange(1 if firsts_only else n) for i, n in enumerate(lengths)]
        return torch.cat(tables).index_select(0, indices(np.concatenate(wanted), device))

    def _limits(self) -> tuple[float, int]:
        return CPU_BUCKETS if self.device.type == "cpu" else GPU_BUCKETS

    def _has_segments(self) -> bool:
        return bool(getattr(self.transformer.config, "type_vocab_size", 2) >= 2)

    def _pad(self, sequences: list[Tokens]) -> dict[str, Tensor]:
        lengths = [len(sequence.ids) for sequence in sequences]
        positions = torch.arange(max(lengths))
        padding = [self.tokenizer.padding_id] * len(positions)
        padded = [sequence.ids + padding[sequence.tokens :] for sequence in sequences]
        inputs = {
            "input_ids": torch.tensor(padded),
            "attention_mask": (positions < torch.tensor(lengths)[:, None]).long(),
        }
        if self._has_segments() and any(sequence.second_segment for sequence in sequences):
            starts = [sequence.second_segment or len(positions) for sequence in sequences]
            inputs["token_type_ids"] = (positions >= torch.tensor(starts)[:, None]).long()
        return inputs

    def _layers(self) -> nn.ModuleList:
        depth = self.transformer.config.num_hidden_layers
        for module in self.transformer.modules():
            if isinstance(module, nn.ModuleList) and len(module) == depth:
                return module
        return nn.ModuleList()  # ALBERT's layers share their weights, so none can be frozen

    def _constant_layers(self) -> list[nn.Module]:
        """Return the lowest layers that are frozen and have no dropout."""

        def is_constant(module: nn.Module) -> bool:
            drops = any(isinstance(part, nn.Dropout) and part.p for part in module.modules())
            return not (drops or any(weight.requires_grad for weight in module.parameters()))

        if not (self._is_unpadded and is_constant(self.transformer.embeddings)):
            return []
        return list(takewhile(is_constant, self._layers()))
