"""The dialogues and parsers that the speed suite measures."""

import itertools
from dataclasses import dataclass
from functools import cache

import torch

from benchmark import Context, Dialogue
from benchmark.plugins.registry import find_parsers
from benchmark.profiles import load_profile
from benchmark.runtime.pretrained import encoder_folder, encoder_version
from benchmark.tasks.catalogue import get_corpus
from benchmark.tasks.dialogue.splits import load_split


@cache
def training_file(corpus):
    return [
        dialogue for split in ("train", "dev") for dialogue in load_split(get_corpus(corpus), split)
    ]


@dataclass(frozen=True)
class Setup:
    """A profile's encoder and settings, on a device, with `size` dialogues of a corpus."""

    profile: str
    device: str
    corpus: str
    size: int

    @property
    def encoder(self):
        return load_profile(self.profile).for_task("dialogue").encoder

    @property
    def title(self):
        return f"{self.encoder.split('/')[-1]}, {self.device}"

    @property
    def dialogues(self):
        """Evenly spaced by length, so that a small sample has the corpus's mix."""
        ranked = sorted(training_file(self.corpus), key=lambda dialogue: len(dialogue.units))
        step = len(ranked) / self.size
        return [ranked[int((index + 0.5) * step)] for index in range(self.size)]

    def joined(self, units):
        """One dialogue of any length, from the corpus's first 200 units, again and again."""
        every = (unit for dialogue in training_file(self.corpus) for unit in dialogue.units)
        repeated = itertools.cycle(itertools.islice(every, 200))
        return Dialogue("joined", list(itertools.islice(repeated, units)))

    def context(self):
        folder = encoder_folder(self.encoder, encoder_version(self.encoder).revision)
        return Context(
            device=self.device,
            precision="fp32" if self.device == "cpu" else "auto",
            locate_encoder=lambda: folder,
        )

    def parser(self, name, **changes):
        """With the profile's settings. A network's speed hardly depends on how well it parses."""
        parser_class = find_parsers(name)[0].load()
        settings = load_profile(self.profile).for_task("dialogue").parsers.get(name, {})
        epochs = {key: 1 for key, _ in parser_class.settings if key.endswith("epochs")}
        parser = parser_class(**settings | epochs | changes)
        parser.fit(self.dialogues[:3] if epochs else training_file(self.corpus), [], self.context())
        return parser

    def wait(self):
        """A GPU works on after a call has returned."""
        if self.device != "cpu":
            getattr(torch, self.device).synchronize()
