"""The raw output of Llamipa (Thompson et al. 2024): for each turn, its prompt and its links."""

import re
from typing import Any

_ANSWER_MARK = "### DS:"
_UNIT = re.compile(
    r"^[ \t]*(?:Context:|New Turn:)?[ \t]*(\d{1,9}) <([^<>\n]*)> ?(.*)$", re.MULTILINE
)


def is_raw_output(text: str) -> bool:
    """Whether the text has the layout of Llamipa's raw output."""
    return _ANSWER_MARK in text and "New Turn:" in text


def dialogue_records(text: str) -> list[dict[str, Any]]:
    """A record for each dialogue, with its links as one string, and its units if all were shown."""
    dialogues: list[tuple[dict[int, dict[str, str]], list[str]]] = []
    prompt, *rest = re.sub(r"\r\n?", "\n", text).split(_ANSWER_MARK)
    for part in rest:
        answer, _, next_prompt = part.partition("\n")
        new_turn = [int(unit[0]) for unit in _UNIT.findall(prompt.rpartition("New Turn:")[2])]
        # The numbers of the units rise within a dialogue, and start again in the next.
        if not dialogues or min(new_turn, default=0) <= max(dialogues[-1][0], default=-1):
            dialogues.append(({}, []))
        units, answers = dialogues[-1]
        units |= {
            int(number): {"speaker": speaker, "text": unit_text}
            for number, speaker, unit_text in _UNIT.findall(prompt)
        }
        answers.append(answer)
        prompt = next_prompt
    return [_record(units, answers) for units, answers in dialogues]


def _record(units: dict[int, dict[str, str]], answers: list[str]) -> dict[str, Any]:
    record: dict[str, Any] = {"output": " ".join(answers)}
    if sorted(units) == list(range(len(units))):
        record["edus"] = [units[number] for number in range(len(units))]
    return record
