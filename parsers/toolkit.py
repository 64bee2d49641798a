"""The parts of the built-in parsers that a plugin may build on. These names stay as they are."""

from parsers.neural.base import NeuralParser, Target, WindowExample
from parsers.neural.encoder import Encoder
from parsers.neural.tokenization import Tokens
from parsers.neural.training import TrainingSettings, train_network
from parsers.trees.decoding import best_heads, best_labelled_tree
from parsers.trees.partition import FORBIDDEN, log_partition, marginals
from parsers.trees.targets import all_parents, nearest_parents
from parsers.windows import Window, split_windows

__all__ = [
    "FORBIDDEN",
    "Encoder",
    "NeuralParser",
    "Target",
    "Tokens",
    "TrainingSettings",
    "Window",
    "WindowExample",
    "all_parents",
    "best_heads",
    "best_labelled_tree",
    "log_partition",
    "marginals",
    "nearest_parents",
    "split_windows",
    "train_network",
]
