"""Builds the model that comes with the package: `python -m parsers.threads.bundle FOLDER`."""

import sys
import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from shutil import copytree
from typing import Any

import numpy as np
from tabulate import tabulate

import benchmark
from benchmark import Dialogue, Link, Unit
from parsers.common.calibration import calibration_error, outcomes
from parsers.common.logs import context_lines, spoken
from parsers.threads.untangle import Untangle
from parsers.threads.words import name_key

#: Gold logs, and the links that were found.
_Run = tuple[list[Dialogue], list[list[Link]]]
_CARD = """\
# The bundled model

It finds the threads of a chat, links each message to the one that it responds to, and names the
relation. `discourse-bench parse CHAT` and `benchmark.load_model()` use it. `make model` rebuilds it
and this card. It is the system `untangle` with seed 1, and a linear model for the relations.

## Data

- Threads and links: the Ubuntu IRC corpus of Kummerfeld et al. (2019), "A Large-Scale Corpus for
  Conversation Disentanglement", under CC BY 4.0. The model learned from its training split.
- Relations: the training split of Molweni, by Li et al. (2020), "Molweni: A Challenge Multiparty
  Dialogues-based Machine Reading Comprehension Dataset with Discourse Structure", under Apache-2.0.

Both are English help chat about Ubuntu. The model holds a list of common words, and no message.

## Scores

In percent. The design and the calibration were chosen on dev, and the test sets were scored last.
The model has learned nothing from the other channels or from Gitter, which has no gold links.

{threads}

{notes}
"""


def main(folder: Path) -> None:
    """Train, score, and replace the folder's content."""
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "model")
        model = benchmark.train("untangle", "irc", made, task="threads", all_data=True)
        assert isinstance(model.parser, Untangle)
        molweni, description = benchmark.load_corpus("molweni"), model.description
        model.parser.learn_relations(molweni.train)
        model.parser.save(made / "parser")
        about = {key: getattr(molweni.about, key) for key in ("name", "licence", "citation")}
        sizes = {"train_size": len(molweni.train), "dev_size": len(molweni.dev)}
        description.corpora.append(description.corpora[0].model_copy(update=about | sizes))
        description.labels = list(model.parser.relation_names)
        description.training.parameters = model.parser.parameter_count()
        description.write(made, card(model))
        copytree(made, folder, dirs_exist_ok=True)


def card(model: Any) -> str:
    """The model card. Its figures are measured here, through the calls that a user makes."""
    irc, molweni, gitter = map(benchmark.load_corpus, ("irc", "molweni", "gitter"))
    linux, channels = (benchmark.load_corpus(name).test for name in ("irc-linux", "irc-channels"))

    def run(gold: list[Dialogue], change: Callable[[Dialogue], Dialogue] = replace) -> _Run:
        parses = model.parse_all([replace(change(log), links=()) for log in gold])
        return gold, [
            [link for link in parse.links if link.dependent >= context_lines(log)]
            for log, parse in zip(gold, parses, strict=True)
        ]

    runs = {
        "`irc` dev": run(irc.dev),
        "with `@Full Name` mentions": run(irc.dev, partial(with_full_names, model.parser.words)),
        "300 times as slow": run(irc.dev, partial(retimed, 300)),
        "without times": run(irc.dev, partial(retimed, None)),
        "as a stream": (irc.dev, [streamed(model.stream().add, log) for log in irc.dev]),
        "`gitter` dev": run(gitter.dev),
        "`irc` test": run(irc.test),
        "`irc-linux` test": run(linux),
        "`irc-channels` test": run(channels),
        "`gitter` test": run(gitter.test),
    }
    scores = {name: benchmark.score(*result) for name, result in runs.items()}
    rows = [[name, *map(score.get, scores["`irc` dev"])] for name, score in scores.items()]
    headers = ["Data", "Link F1", "VI", "ARI", "One-to-one", "Exact F1"]
    dev, test = (relation_accuracy(model.parser, split) for split in (molweni.dev, molweni.test))
    tested = ("`irc` dev", "`irc` test", "`irc-linux` test")
    errors = [calibration_error(*outcomes(*runs[name])) for name in tested]
    notes = (
        f"Given Molweni's gold links, it names {dev:.1f}% of those of dev right, and "
        f"{test:.1f}% of test.\nThe expected calibration error of its links' confidences, "
        f"over ten bins, is {errors[0]:.1f} on dev,\n"
        f"{errors[1]:.1f} on test, and {errors[2]:.1f} on `irc-linux`."
    )
    return _CARD.format(threads=tabulate(rows, headers, "pipe", floatfmt=".1f"), notes=notes)


def retimed(factor: float | None, log: Dialogue) -> Dialogue:
    """The same messages, with their times multiplied, or without any."""
    units = (replace(unit, time=factor and unit.time and factor * unit.time) for unit in log.units)
    return replace(log, units=tuple(units))


def with_full_names(words: Collection[str], log: Dialogue) -> Dialogue:
    """Each speaker gets a name of two words, and each mention becomes @ and both.

    A nick that is among `words` is a mention only before a colon or a comma that opens a message.
    """
    speakers = dict.fromkeys(name_key(unit.speaker) for unit in log.units if unit.speaker)
    # Some people share a first name, as they do in any large team.
    names = {key: f"Name{n % 97} Family{n}" for n, key in enumerate(speakers) if key}

    def written(place: int, word: str) -> str:
        key, is_address = name_key(word), not place and word.endswith((":", ","))
        return f"@{names[key]}" if key in names and (is_address or key not in words) else word

    def renamed(unit: Unit) -> Unit:
        text = " ".join(starmap(written, enumerate(unit.text.split())))
        return replace(unit, text=text, speaker=names.get(name_key(unit.speaker), unit.speaker))

    return replace(log, units=tuple(map(renamed, log.units)))


def streamed(add: Callable[..., Any], log: Dialogue) -> list[Link]:
    """The links of a stream that gets the log's messages, from 200 before the first scored one."""
    lines = spoken(log)
    lines = lines[max(sum(line < context_lines(log) for line in lines) - 200, 0) :]
    links = [add(log.units[n].speaker, log.units[n].text, log.units[n].time).link for n in lines]
    return [Link(lines[link.head], lines[link.dependent], None) for link in links if link]


def relation_accuracy(parser: Untangle, dialogues: Sequence[Dialogue]) -> float:
    """The percentage of gold links to which the parser gives the right relation."""
    is_right = []
    for dialogue in (dialogue for dialogue in dialogues if dialogue.links):
        choices = [(link.dependent, link.head, 1.0) for link in dialogue.links]
        names = parser.relations(parser.chat(dialogue), choices)
        is_right += [
            name == link.relation for name, link in zip(names, dialogue.links, strict=True)
        ]
    return 100 * float(np.mean(is_right))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
