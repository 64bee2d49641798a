"""Options and exit statuses that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmark.data.readers import Form
from benchmark.data.readers.options import FIELDS
from benchmark.errors import BenchmarkError


def option(metavar: str | None, help: str, *flags: str, **limits: Any) -> Any:
    """An option with its placeholder and help. Its flag defaults to its parameter's name."""
    return typer.Option(*flags, metavar=metavar, help=help, **limits)


def flag(name: str, help: str) -> Any:
    """An option without a value."""
    return option(None, help, name)


#: A repeatable option.
Many = list[str] | None

#: A job, a check or a verification failed.
FAILED = 1
OUT_OF_TIME = 3
INTERRUPTED = 130
TERMINATED = 143

AsJson = Annotated[bool, flag("--json", "Print JSON.")]
CorpusTask = Annotated[
    str | None, option("T", "Default: the first that the corpus is labelled for.")
]
OnlyTask = Annotated[str | None, option("T", "Only this task's tables.")]
OnlyProfile = Annotated[str | None, option("P", "Only this profile's tables.")]
OnlyTrain = Annotated[str | None, option("C", "Only tables trained on it.")]
OnlyTest = Annotated[str | None, option("C", "Only tables tested on it.")]
ParserArgument = Annotated[
    str, typer.Argument(metavar="P", help="A name, or path/to/file.py:Class.")
]
Corpora = Annotated[Many, option("C", "A name or a folder. Repeatable.", "--corpus")]
OutFolder = Annotated[Path | None, option("DIR", "Default: runs/PROFILE.")]
Jobs = Annotated[int | None, option("N", "Jobs at a time. Default: what fits.", min=1)]
Overrides = Annotated[Many, option("PARSER.KEY=VALUE", "Change a setting. Repeatable.", "--set")]
Device = Annotated[str, option("D", "auto, cpu, mps, cuda[:N].")]
Precision = Annotated[str, option("P", "fp32, bf16, or auto: bf16 where the hardware has it.")]
Deadline = Annotated[
    float | None, option("SECONDS", "Then save, and stop with status 3. Repeat to resume.", min=0)
]
Folds = Annotated[
    int | None, option("K", "Cross-validate over train and test together, with K folds.")
]
Resegment = Annotated[
    bool | None,
    flag(
        "--resegment/--no-resegment",
        "Also train on copies whose messages are split, or whose clauses are merged.",
    ),
]
Init = Annotated[Path | None, option("NAME|FOLDER", "Fine-tune this model.")]
LabelMap = Annotated[Path | None, option("FILE", "A JSON object from your input's labels to ours.")]
Encoder = Annotated[str | None, option("E", "A Hugging Face name, a folder, or tiny.")]
NoSpeakers = Annotated[bool, flag("--no-speakers", "Hide who speaks, in training and afterwards.")]
InputFormat = Annotated[
    Form | None, option("F", f"{', '.join(Form)}. Default: detected.", "--input-format")
]
InputEncoding = Annotated[str | None, option("E", "As cp1251 or gbk. Default: detected.")]
Columns = Annotated[
    str | None, option("NAMES", "Of a table without a header, as id,speaker,text. _ skips one.")
]
DateOrder = Annotated[
    str | None,
    option("ORDER", "day-first or month-first. Default: the order in which the dates rise."),
]
HeadsFrom = Annotated[int, option("0|1", "1: a table's heads count from 1, and 0 is the root.")]
Fields = Annotated[
    Many,
    option(
        "FIELD=NAME",
        f"The column or key of {', '.join(FIELDS)}; as speaker=author.name. Repeatable.",
        "--field",
    ),
]
LabelsOption = Annotated[
    str | None,
    option("KIND", "What the gold data states: links, threads or replies. Default: detected."),
]
ModelOption = Annotated[
    Path | None,
    option("NAME|FOLDER", "stac, molweni, or your own. Default: the bundled one.", "--model"),
]
TrustCode = Annotated[
    bool, flag("--trust-code", "Run the plugin code inside someone else's model.")
]
OutFile = Annotated[Path | None, option("FILE", "Write here. Its suffix chooses the format.")]
TaskOption = Annotated[str | None, option("T", "What was predicted. Default: as the files show.")]
AllConventions = Annotated[
    bool, flag("--all-conventions", "Also score as other papers do: first-root and one-parent.")
]
AllowMissing = Annotated[bool, flag("--allow-missing", "Score a missing dialogue as unanswered.")]
AllowOtherText = Annotated[
    bool, flag("--allow-other-text", "The predictions' text is not the gold's, as if translated.")
]
TextsFrom = Annotated[
    Path | None, option("FILE", "The text for each id, if the predictions have their own.")
]


def parse_fields(assignments: Sequence[str] | None) -> dict[str, str]:
    """Parse the values of `--field` into a name for each field."""
    fields: dict[str, str] = {}
    for assignment in assignments or ():
        field, _, name = (part.strip() for part in assignment.partition("="))
        if not name:
            raise BenchmarkError(f"Cannot read --field {assignment}. Write it as speaker=author.")
        if fields.setdefault(field.replace("-", "_"), name) != name:
            raise BenchmarkError(f"--field gives {field} two names. Keep one.")
    return fields


def parse_settings(assignments: Sequence[str] | None) -> dict[str, dict[str, str]]:
    """Parse the values of `--set` into settings by parser and then by key."""
    settings: dict[str, dict[str, str]] = {}
    for assignment in assignments or ():
        target, equals, value = assignment.partition("=")
        parser, _, key = target.strip().rpartition(".")
        if not (equals and parser and key):
            raise BenchmarkError(
                f"Cannot read --set {assignment}. Write PARSER.KEY=VALUE, as structured.epochs=2."
            )
        if settings.setdefault(parser, {}).setdefault(key.replace("-", "_"), value) != value:
            raise BenchmarkError(
                f"--set gives {parser}.{key} two values. Keep one, and run again for the other."
            )
    return settings
