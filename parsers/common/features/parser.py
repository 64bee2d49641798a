"""Fitting, the choice of decoding rules on dev, saving and loading, for the feature parsers."""

import itertools
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
import safetensors.numpy
from pydantic import Field

from benchmark import Context, Dialogue, Link, Settings
from parsers.common.features.classifiers import LocalModels, LocalScores
from parsers.common.saving import WEIGHTS_FILE, SavedParser

Rules = dict[str, bool]


class LocalSettings(Settings):
    window: int = Field(20, ge=1, description="the longest link, in units")
    inverse_penalty: float = Field(1.0, gt=0, description="C of the logistic regressions")
    chain_turns: bool | None = Field(
        None, description="inside a turn, link each unit to the one before; null: dev decides"
    )


class LocalParser(SavedParser):
    """Subclasses decode the local models' scores under some rules, which are true or false."""

    uses_encoder = False
    settings: LocalSettings = LocalSettings()
    #: The settings that are chosen on dev where they are None. Without dev, they are off.
    rule_names: ClassVar[tuple[str, ...]]
    holds_words = True
    state_names = ("rules", "density", "relations", "features")

    models: LocalModels
    rules: Rules
    #: Links per unit in the training corpus, root links included.
    density: float

    @abstractmethod
    def decode(self, scores: LocalScores, rules: Rules, tally: Counter[str]) -> list[Link]:
        """One dialogue's links. What is counted in `tally` goes into the record."""

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        self.context = context
        self.models = LocalModels.fit(train, self.settings.window, self.settings.inverse_penalty)
        self.relations, self.features = self.models.relations, list(self.models.columns)
        self.density = _density(train)
        values = [getattr(self.settings, name) for name in self.rule_names]
        choices = itertools.product(*([False, True] if v is None else [v] for v in values))
        options = [dict(zip(self.rule_names, choice, strict=True)) for choice in choices]
        self.rules = self._best_on_dev(options, dev) if dev and len(options) > 1 else options[0]
        context.notes["rules"] = self.rules

    def _best_on_dev(self, options: list[Rules], dev: Sequence[Dialogue]) -> Rules:
        scored = [self.models.score(dialogue) for dialogue in dev]
        results = []
        for number, rules in enumerate(options):
            answers = []
            for done, scores in enumerate(scored, number * len(dev) + 1):
                answers.append(self.decode(scores, rules, Counter()))
                self.context.progress("choosing rules on dev", done, len(options) * len(dev))
            results.append(self.context.score(dev, answers))
        self.context.notes["dev_score_by_rules"] = [
            {**rules, "score": round(score, 2)}
            for rules, score in zip(options, results, strict=True)
        ]
        return options[results.index(max(results))]

    def predict(self, dialogues: Sequence[Dialogue]) -> list[list[Link]]:
        answers, tally = [], Counter[str]()
        for done, dialogue in enumerate(dialogues, 1):
            answers.append(self.decode(self.models.score(dialogue), self.rules, tally))
            self.context.progress("predicting", done, len(dialogues))
        self.context.notes.update(tally)
        return answers

    def save_weights(self, folder: Path) -> None:
        weights = {"link": self.models.link_weights, "relation": self.models.relation_weights}
        safetensors.numpy.save_file(weights, folder / WEIGHTS_FILE)

    def load_weights(self, folder: Path) -> None:
        weights = safetensors.numpy.load_file(folder / WEIGHTS_FILE)
        columns = {name: column for column, name in enumerate(self.features)}
        arrays = np.array(weights["link"]), np.array(weights["relation"])
        self.models = LocalModels(self.settings.window, columns, self.relations, *arrays)

    def parameter_count(self) -> int:
        return len(self.models.link_weights[1]) + self.models.relation_weights.size


def _density(train: Sequence[Dialogue]) -> float:
    units = sum(len(dialogue.units) for dialogue in train)
    extra_parents = sum(
        len({(link.head, link.dependent) for link in dialogue.links})
        - len({link.dependent for link in dialogue.links})
        for dialogue in train
    )
    return 1 + extra_parents / max(units, 1)
