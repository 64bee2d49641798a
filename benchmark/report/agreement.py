"""The agreement between annotators, as a report for the terminal."""

from collections.abc import Mapping
from typing import Any

from benchmark.data.readers.tally import counted
from benchmark.output.text import paragraphs, printable
from benchmark.report.table import DASH, Cell, Table
from benchmark.scoring.agreement import MEASURES


def describe_agreement(found: Mapping[str, Any]) -> str:
    """A table with a line for each pair of files, and notes on omissions and confusions."""
    pairs, notes = found["pairs"], []
    files = dict.fromkeys(pair[side] for pair in pairs for side in "ab")
    numbers = {file: str(number) for number, file in enumerate(files, 1)}
    lines: list[list[Cell | str]] = []
    for pair in pairs:
        names = f"{numbers[pair['a']]} and {numbers[pair['b']]}"
        cells = (_cell(measure, pair[measure], pair["intervals"][measure]) for measure in MEASURES)
        lines.append([names, f"{pair['dialogues']:,}", *cells])
        for side, other, count in zip("ab", "ba", pair["left_out"], strict=True):
            if count:
                lacking = f"{counted(count, 'dialogue')} of file {numbers[pair[side]]}"
                notes.append(f"Left out: {lacking}, which file {numbers[pair[other]]} lacks.")
        confused = [
            f"{' or '.join(confusion['relations'])} ({confusion['links']})"
            for confusion in pair["confusions"]
        ]
        if confused:
            notes.append(f"Most often confused by {names}: {'; '.join(confused)}.")
    if len(pairs) > 1:
        lines.append(["Mean", "", *(_cell(measure, found[measure], None) for measure in MEASURES)])
    caption = (
        "Cohen's kappa is for each unit's parent, by its distance, and for the relations of the "
        "links that both files have. In brackets: 95% intervals over dialogues."
    )
    table = Table(["Files", "Dialogues", *MEASURES.values()], lines, caption=caption)
    legend = "\n".join(f"File {number}: {printable(file)}" for file, number in numbers.items())
    return paragraphs(legend, table.terminal(), "\n".join(map(printable, notes)))


def _cell(measure: str, value: float | None, interval: tuple[float, float] | None) -> Cell:
    style = "z.2f" if measure.endswith("kappa") else ".1f"
    ends = f"({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    return Cell(DASH if value is None else format(value, style), interval=ends)
