"""A pretrained transformer that encodes sequences of mixed lengths with little padding."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from benchmark import BenchmarkError
from parsers.neural.batching import by_tokens, length_buckets
from parsers.neural.tokenization import Tokenizer, Tokens

# A CPU pays for every padding token and likes batches that fit its cache; a GPU pays per call.
CPU_BUCKETS = (0.06, 2048)
GPU_BUCKETS = (0.25, 32768)
# Packed sequences share one attention matrix, whose cost is quadratic.
CPU_PACKED_TOKENS = 256
GPU_PACKED_TOKENS = 2048
#: Architectures whose layers and positions we know well enough to take short cuts in.
_BERT_TYPES = ("bert", "roberta", "xlm-roberta")


def supports_bfloat16(device: torch.device) -> bool:
    """Whether autocast is sure to pay off there. Many CPUs would only emulate it."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "mps" and bool(torch.backends.mps.is_macos_or_newer(14, 0))


class Encoder(nn.Module):
    """Runs under bf16 autocast on a GPU, or after `use_bfloat16`, and returns float32."""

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
        self._always_bfloat16 = False
        self.size: int = transformer.config.hidden_size
        # RoBERTa reserves two of its positions.
        self.max_tokens: int = min(
            getattr(transformer.config, "max_position_embeddings", 514) - 2,
            tokenizer.model_max_length,
        )

    @classmethod
    def pretrained(cls, source: str) -> Self:
        """Load weights and tokenizer from a folder or by a Hugging Face name."""
        from transformers import AutoModel, AutoTokenizer  # slow, and planning needs none of it

        try:
            transformer = AutoModel.from_pretrained(source, dtype=torch.float32)
            return cls(transformer, AutoTokenizer.from_pretrained(source))
        except (OSError, ValueError) as error:
            raise BenchmarkError(
                f"The encoder {source} cannot be loaded: {error} "
                "Pass --encoder a Hugging Face name, or a folder that `save_pretrained` wrote."
            ) from error

    @classmethod
    def untrained(cls, folder: Path) -> Self:
        """The architecture that `save_architecture` wrote, ready for a saved model's weights."""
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

    def set_dropout(self, rate: float) -> None:
        """Replace the rates that the encoder was published with."""
        for module in self.transformer.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate

    def use_bfloat16(self) -> None:
        """Run under bf16 autocast on any device."""
        self._always_bfloat16 = True
        # On a CPU, the fused attention is slower in bf16 than plain matrix products.
        self.transformer.set_attn_implementation("eager")

    def token_states(self, sequences: Sequence[Tokens]) -> list[Tensor]:
        """A [tokens, size] tensor for each sequence."""
        states = {}
        for bucket, hidden in self._encode(sequences):
            for index, row in zip(bucket, hidden, strict=True):
                states[index] = row[: len(sequences[index].ids)]
        return [states[index] for index in range(len(sequences))]

    def packed_states(self, sequences: Sequence[Tokens]) -> Tensor:
        """`token_states` end to end, as [tokens, size]. Short sequences share a call, unpadded."""
        if self.transformer.config.model_type not in _BERT_TYPES:
            return torch.cat(self.token_states(sequences))
        budget = CPU_PACKED_TOKENS if self.transformer.device.type == "cpu" else GPU_PACKED_TOKENS
        return torch.cat([self._encode_packed(row) for row in by_tokens(sequences, budget)])

    def first_states(self, sequences: Sequence[Tokens]) -> Tensor:
        """The first token's state of each sequence, as [sequences, size]."""
        order, firsts = [], []
        with self._last_layer_for_first_token():
            for bucket, hidden in self._encode(sequences):
                order += bucket
                firsts.append(hidden[:, 0])
        states = torch.cat(firsts)
        return states[torch.tensor(order, device=states.device).argsort()]

    def _encode(self, sequences: Sequence[Tokens]) -> Iterator[tuple[list[int], Tensor]]:
        device = self.transformer.device
        limits = CPU_BUCKETS if device.type == "cpu" else GPU_BUCKETS
        for bucket in length_buckets([len(sequence.ids) for sequence in sequences], *limits):
            yield bucket, self._run(self._pad([sequences[index] for index in bucket]))

    def _encode_packed(self, sequences: list[Tokens]) -> Tensor:
        # RoBERTa's positions start after its padding index.
        first = getattr(self.transformer.embeddings, "padding_idx", -1) + 1
        tokens = [
            (token, first + place, place >= (one.second_segment or one.tokens), owner)
            for owner, one in enumerate(sequences)
            for place, token in enumerate(one.ids)
        ]
        table = torch.tensor([tokens], device=self.transformer.device)
        ids, positions, segments, owners = table.unbind(2)
        inputs = {"input_ids": ids, "position_ids": positions, "token_type_ids": segments}
        if len(sequences) > 1:
            # Additive, because some attention implementations would add a boolean mask as it is.
            inputs["attention_mask"] = torch.where(owners == owners.T, 0.0, -torch.inf)[None, None]
        return self._run(inputs)[0]

    def _run(self, inputs: dict[str, Tensor]) -> Tensor:
        device = self.transformer.device
        if getattr(self.transformer.config, "type_vocab_size", 2) < 2:
            inputs = {name: ids for name, ids in inputs.items() if name != "token_type_ids"}
        mixed = self._always_bfloat16 or supports_bfloat16(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
            output = self.transformer(**{name: ids.to(device) for name, ids in inputs.items()})
        states: Tensor = output.last_hidden_state.float()
        return states

    def _pad(self, sequences: list[Tokens]) -> dict[str, Tensor]:
        lengths = [len(sequence.ids) for sequence in sequences]
        positions = torch.arange(max(lengths))
        padding = [self.tokenizer.padding_id] * len(positions)
        inputs = {
            "input_ids": torch.tensor([one.ids + padding[len(one.ids) :] for one in sequences]),
            "attention_mask": (positions < torch.tensor(lengths)[:, None]).long(),
        }
        if any(sequence.second_segment for sequence in sequences):
            starts = torch.tensor([one.second_segment or len(positions) for one in sequences])
            inputs["token_type_ids"] = (positions >= starts[:, None]).long()
        return inputs

    def _layers(self) -> nn.ModuleList:
        depth = self.transformer.config.num_hidden_layers
        for module in self.transformer.modules():
            if isinstance(module, nn.ModuleList) and len(module) == depth:
                return module
        return nn.ModuleList()  # ALBERT's layers share their weights, so none can be frozen

    @contextmanager
    def _last_layer_for_first_token(self) -> Iterator[None]:
        """Skip the last feed-forward block for the other tokens, whose states nobody reads."""
        if self.transformer.config.model_type not in _BERT_TYPES:
            yield
            return
        attention = self._layers()[-1].get_submodule("attention")
        with attention.register_forward_hook(lambda _, __, out: (out[0][:, :1], *out[1:])):
            yield
