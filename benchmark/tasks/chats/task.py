"""The base class of the chat tasks says how chats reach a model, and what comes back."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark.data.readers import ReadOptions, read_chats
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.output.formats import RENDERERS, choose_format
from benchmark.output.link_rows import link_rows
from benchmark.output.parse import Parse, Parses
from benchmark.tasks.base import ParseOptions, Task
from benchmark.tasks.chats import extra_inputs, inputs
from benchmark.tasks.chats.checks import CHECKS, first_difference
from benchmark.tasks.chats.known_links import between_units, stated_replies, with_stated_replies
from benchmark.tasks.chats.segmenting import SEGMENTER_TASK, split_messages


class ChatTask(Task[Dialogue, list[Link]]):
    """Examples are dialogues, and an answer is a list of links."""

    example_type = Dialogue
    checks = CHECKS

    difference = staticmethod(first_difference)
    answer_rows = staticmethod(link_rows)
    check_inputs = staticmethod(extra_inputs.check_inputs)
    with_inputs = staticmethod(extra_inputs.with_inputs)

    @abstractmethod
    def read_gold_with(self, path: Path, options: ReadOptions) -> list[Dialogue]:
        """Return the chats of a file, with their gold links."""

    def read_gold(self, path: Path) -> list[Dialogue]:
        return self.read_gold_with(path, ReadOptions())

    def describe(self, example: Dialogue) -> str:
        opening = " / ".join(unit.text for unit in example.units[:10])
        name = "" if example.id is None else f"{example.id}, "
        return f"{name}{len(example.units)} units: {' '.join(opening.split())[:50]}"

    def field_of(self, example: Dialogue, name: str) -> object:
        if name == "id":
            return example.id
        # A table repeats a dialogue's fields in each of its rows.
        owners: list[Dialogue | Unit] = [example, *example.units[:1]]
        return next((owner.extra[name] for owner in owners if name in owner.extra), None)

    def as_examples_with(self, given: Any, is_one: bool, options: ReadOptions) -> list[Dialogue]:
        return (inputs.as_dialogues if is_one else inputs.as_many_dialogues)(given, options)

    def segmented(self, examples: list[Dialogue], segment: Callable[..., Any]) -> list[Dialogue]:
        return [
            replace(units, links=tuple(between_units(stated_replies(messages), units)))
            for messages, units in zip(examples, split_messages(examples, segment), strict=True)
        ]

    def as_input(self, example: Dialogue) -> Dialogue:
        return inputs.with_plain_spaces(example, stated_replies(example))

    def with_answers(
        self, examples: list[Dialogue], answers: list[list[Link]], labels: tuple[str, ...]
    ) -> Parses:
        links = map(with_stated_replies, answers, map(stated_replies, examples))
        return Parses(
            Parse(dialogue.id, dialogue.units, tuple(dialogue_links), dialogue.extra, labels)
            for dialogue, dialogue_links in zip(examples, links, strict=True)
        )

    def parse_files(
        self, files: Sequence[Path], parse: Callable[..., list[Any]], options: ParseOptions
    ) -> str:
        usual = "threads" if options.is_terminal else "json"
        render = RENDERERS[choose_format(options.output_format, options.out, RENDERERS, usual)]
        return render(parse(read_chats(files, options.reading)))

    def check_segmenter(self, folder: Path, task: str) -> None:
        if task != SEGMENTER_TASK:
            raise BenchmarkError(
                f"{folder} does {task}, so it cannot split raw messages. Make a segmenter with "
                f"`train discodisco --task {SEGMENTER_TASK} --corpus eng.sdrt.stac`."
            )
