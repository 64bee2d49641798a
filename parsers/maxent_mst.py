"""Afantenos et al. (2015): logistic regressions over features, then a maximum spanning tree."""

from collections import Counter

from pydantic import Field

from benchmark import Card, Link
from parsers.common.features.classifiers import LocalScores
from parsers.common.features.decoding import best_tree
from parsers.common.features.parser import LocalParser, LocalSettings, Rules
from parsers.common.windows import ROOT


class MaxentMSTSettings(LocalSettings):
    turn_starts_only: bool | None = Field(
        None, description="turns attach only to the first units of turns; null: dev decides"
    )


class MaxentMST(LocalParser):
    """The best tree by link log-odds, each link labelled afterwards."""

    card = Card(
        paper="Afantenos et al. 2015",
        encoding="logistic regression on each pair",
        decoding="maximum spanning tree",
        labels="separate",
        features="words, word classes, speakers, distance",
    )
    deterministic = True
    uses_gpu = False
    settings: MaxentMSTSettings = MaxentMSTSettings()
    rule_names = ("chain_turns", "turn_starts_only")

    def decode(self, scores: LocalScores, rules: Rules, tally: Counter[str]) -> list[Link]:
        return [scores.link(pair) for pair in best_tree(scores, **rules) if pair[0] != ROOT]
