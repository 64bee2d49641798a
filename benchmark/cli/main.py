"""The program: its commands, its notices, and how errors end it."""

import io
import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from benchmark.cli import (
    compare,
    data,
    evaluate,
    leaderboard,
    parse,
    parsers,
    publish,
    run,
    score,
    show,
    submit,
    sweep,
    train,
)
from benchmark.errors import BenchmarkError, without_controls
from benchmark.files import explain_os_error
from benchmark.runtime.child import collect_garbage_seldom

USER_ERROR = 2

app = typer.Typer(
    help="Train and score discourse parsers on identical splits, and publish the leaderboard.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"discourse-bench {version('discourse-bench')}")
        raise typer.Exit


@app.callback()
def _program(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


for command in (
    *(run.run, sweep.sweep, score.score, score.convert, leaderboard.leaderboard, compare.compare),
    *(submit.submit, publish.publish, publish.verify, train.train, parse.parse, show.show),
    evaluate.evaluate,
):
    app.command()(command)
app.add_typer(data.app, name="data")
app.add_typer(parsers.app, name="parsers")


class _Notice(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_controls(super().format(record))


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and status 2."""
    if arguments is None:  # the process is ours alone
        collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    notices = logging.getLogger("benchmark")
    handler = logging.StreamHandler()
    handler.setFormatter(_Notice())
    notices.addHandler(handler)
    notices.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="discourse-bench")
    except (BenchmarkError, OSError) as error:
        message = explain_os_error(error) if isinstance(error, OSError) else error
        print(without_controls(f"Error: {message}"), file=sys.stderr)
        sys.exit(USER_ERROR)
    finally:
        notices.removeHandler(handler)
