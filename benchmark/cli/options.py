"""Options and exit statuses that several commands share."""

from typing import Annotated

import typer

from benchmark.data.readers import Form

#: A job, a check or a verification failed.
FAILED = 1
OUT_OF_TIME = 3
INTERRUPTED = 130
TERMINATED = 143

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CorpusTask = Annotated[
    str | None,
    typer.Option(metavar="T", help="Default: the first that the corpus is labelled for."),
]
OnlyTask = Annotated[str | None, typer.Option(metavar="T", help="Only this task's tables.")]
OnlyProfile = Annotated[str | None, typer.Option(metavar="P", help="Only this profile's tables.")]
OnlyTrain = Annotated[str | None, typer.Option(metavar="C", help="Only tables trained on it.")]
OnlyTest = Annotated[str | None, typer.Option(metavar="C", help="Only tables tested on it.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PARSER.KEY=VALUE", help="Change a setting. Repeatable."),
]
Device = Annotated[str, typer.Option(metavar="D", help="auto, cpu, mps, cuda[:N].")]
Precision = Annotated[
    str, typer.Option(metavar="P", help="fp32, bf16, or auto: bf16 where the hardware has it.")
]
Deadline = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", min=0, help="Then save, and stop with status 3. Repeat to resume."
    ),
]
Encoder = Annotated[
    str | None, typer.Option(metavar="E", help="A Hugging Face name, a folder, or tiny.")
]
NoSpeakers = Annotated[
    bool, typer.Option("--no-speakers", help="Hide who speaks, in training and afterwards.")
]
InputFormat = Annotated[
    Form | None, typer.Option("--input-format", help="Default: by the file's content and name.")
]
InputEncoding = Annotated[
    str | None,
    typer.Option(metavar="E", help="As cp1251 or gbk. UTF-8, UTF-16 and Windows-1252 need none."),
]
TrustCode = Annotated[
    bool, typer.Option("--trust-code", help="Run the plugin code inside someone else's model.")
]
