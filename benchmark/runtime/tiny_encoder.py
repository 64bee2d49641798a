"""A small untrained BERT, written as a Hugging Face folder without network or torch."""

import json
import re
import string
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from benchmark.files import write_atomically
from benchmark.tasks import get_task
from benchmark.tasks.catalogue import get_corpus

SIZE, LAYERS, HEADS, POSITIONS = 32, 2, 2, 256
_SAMPLES = ("sample-plans", "sample-repairs")
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def build_tiny_encoder(folder: Path) -> None:
    """Write the same files every time. The vocabulary comes from the sample's training text."""
    vocabulary = _vocabulary()
    config = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "hidden_size": SIZE,
        "intermediate_size": 2 * SIZE,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "max_position_embeddings": POSITIONS,
    }
    tokenizer = {"tokenizer_class": "BertTokenizer", "model_max_length": POSITIONS}
    weights = safetensors.numpy.save(_weights(len(vocabulary)), metadata={"format": "pt"})
    write_atomically(folder / "config.json", json.dumps(config))
    write_atomically(folder / "tokenizer_config.json", json.dumps(tokenizer))
    write_atomically(folder / "vocab.txt", "\n".join(vocabulary) + "\n")
    write_atomically(folder / "model.safetensors", weights)


def _vocabulary() -> list[str]:
    words = {
        word
        for corpus in map(get_corpus, _SAMPLES)
        for dialogue in get_task(corpus.tasks[0]).load(corpus, "train")
        for unit in dialogue.units
        for word in re.findall(r"[a-z]{2,}", f"{unit.speaker} {unit.text}".lower())
    }
    letters = string.ascii_lowercase + string.digits
    pieces = [*letters, *string.punctuation, *(f"##{letter}" for letter in letters)]
    return SPECIAL_TOKENS + pieces + sorted(words)


def _weights(vocabulary_size: int) -> dict[str, NDArray[np.float32]]:
    rng = np.random.RandomState(0)  # the legacy generator's stream is frozen
    weights: dict[str, NDArray[np.float32]] = {}

    def matrix(name: str, rows: int, columns: int, bias: bool = True) -> None:
        weights[f"{name}.weight"] = rng.normal(0, 0.1, (rows, columns)).astype(np.float32)
        if bias:
            weights[f"{name}.bias"] = np.zeros(rows, np.float32)

    def norm(name: str) -> None:
        weights[f"{name}.LayerNorm.weight"] = np.ones(SIZE, np.float32)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(SIZE, np.float32)

    for table, rows in (("word", vocabulary_size), ("position", POSITIONS), ("token_type", 2)):
        matrix(f"embeddings.{table}_embeddings", rows, SIZE, bias=False)
    norm("embeddings")
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            matrix(f"{layer}.attention.{part}", SIZE, SIZE)
        norm(f"{layer}.attention.output")
        matrix(f"{layer}.intermediate.dense", 2 * SIZE, SIZE)
        matrix(f"{layer}.output.dense", SIZE, 2 * SIZE)
        norm(f"{layer}.output")
    matrix("pooler.dense", SIZE, SIZE)
    return weights
