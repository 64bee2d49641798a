"""The parts of the built-in parsers that a plugin may build on. These names stay as they are."""

from parsers.common.neural.encoder import Encoder
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.training import TrainingSettings, train_network
from parsers.common.neural.window_parser import NeuralParser, Target, WindowExample
from parsers.common.prompting.chat import ChatModel, ChatSettings
from parsers.common.prompting.parser import PromptedParser
from parsers.common.trees.decoding import best_heads, best_labelled_tree
from parsers.common.trees.matrix_tree import FORBIDDEN, log_partition, marginals
from parsers.common.trees.targets import all_parents, nearest_parents
from parsers.common.windows import Window, split_windows

__all__ = [
    "FORBIDDEN",
    "ChatModel",
    "ChatSettings",
    "Encoder",
    "NeuralParser",
    "PromptedParser",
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
