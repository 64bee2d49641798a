"""A chat model behind any OpenAI-compatible endpoint, prompted to parse."""

import random
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from pydantic import Field

from benchmark import BenchmarkError, Card, Context, Dialogue, Link
from parsers.common.prompting.chat import ChatModel, ChatSettings
from parsers.common.prompting.endpoint import MORE_TOKENS
from parsers.common.prompting.parser import PromptedParser
from parsers.common.turns import turn_numbers
from parsers.llm.answers import read_answer
from parsers.llm.prompts import Question, format_links, instructions

#: A link in JSON takes about 25 tokens, and a unit may have two.
_TOKENS_PER_UNIT, _SPARE_TOKENS = 50, 50
_SHORTEST_EXAMPLE = 4


class LLMSettings(ChatSettings):
    mode: Literal["whole", "incremental"] = Field(
        "whole", description="whole: one prompt per dialogue; incremental: one per unit"
    )
    examples: int = Field(0, ge=0, description="solved training dialogues in each prompt")
    window: int = Field(15, ge=2, description="units in an incremental prompt, or in an example")
    max_units: int = Field(200, ge=2, description="a longer whole dialogue is asked in parts")
    unit_characters: int = Field(500, ge=1)


class LLM(PromptedParser):
    """Asks for a whole dialogue's links at once, or turn by turn with its own links so far."""

    card = Card(
        encoding="a prompted model",
        decoding="generated links; invalid ones are dropped",
        labels="generated",
        named_by=("model", "mode", "examples"),
    )
    uses_gpu = False
    settings: LLMSettings = LLMSettings()
    state_names = ("relations", "preamble")
    relations: list[str]
    #: The messages before every question: the instructions, and the solved examples.
    preamble: list[dict[str, str]]

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        self.relations = sorted(
            {link.relation for dialogue in train for link in dialogue.links if link.relation}
        )
        self.preamble = [{"role": "system", "content": instructions(self.relations)}]
        self.holds_words = self.settings.examples > 0
        rng = random.Random(context.seed)
        solved = [dialogue for dialogue in rng.sample(list(train), len(train)) if dialogue.links]
        solved.sort(key=lambda dialogue: len(dialogue.units) < _SHORTEST_EXAMPLE)
        for dialogue in solved[: self.settings.examples]:
            opening = Dialogue(None, dialogue.units[: self.settings.window])
            question = rng.choice(list(self._questions(opening)))
            answer = format_links(filter(question.allows, dialogue.links))
            self.preamble += [
                self._message(question, dialogue, dialogue.links),
                {"role": "assistant", "content": answer},
            ]

    def predict(self, dialogues: Sequence[Dialogue]) -> list[list[Link]]:
        answers, notes = super().predict(dialogues), self.context.notes
        if notes["calls"] and notes["cut_answers"] == notes["calls"]:
            raise BenchmarkError(f"The endpoint cut off every answer. {MORE_TOKENS}")
        return answers

    def answer(self, example: Dialogue, model: ChatModel) -> list[Link]:
        links: list[Link] = []
        for question in self._questions(example):
            messages = [*self.preamble, self._message(question, example, links)]
            text = model.ask(messages, _TOKENS_PER_UNIT * len(question.new) + _SPARE_TOKENS)
            found, dropped = read_answer(text, question, self.relations)
            model.count(dropped_links=dropped, unreadable_answers=int(found is None))
            links += found or ()
        return links

    def _message(
        self, question: Question, dialogue: Dialogue, links: Sequence[Link]
    ) -> dict[str, str]:
        text = question.text(dialogue.units, links, self.settings.unit_characters)
        return {"role": "user", "content": text}

    def _questions(self, dialogue: Dialogue) -> Iterator[Question]:
        size, settings = len(dialogue.units), self.settings
        parts, window = [range(size)], settings.max_units
        if settings.mode == "incremental":
            turns = groupby(range(size), turn_numbers(dialogue.units).__getitem__)
            parts = [range(turn[0], turn[-1] + 1) for turn in ([*units] for _, units in turns)]
            window = settings.window
        for part in parts:
            # A part that does not fit leaves half of each prompt to the units before it.
            step = window if part.stop <= window or len(part) < window else window // 2
            for start in range(part.start, part.stop, step):
                stop = min(start + step, part.stop)
                if stop > 1:
                    yield Question(range(max(0, stop - window), stop), range(start, stop))
