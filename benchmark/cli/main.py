"""The program: its commands, its notices, and how errors end it."""

import io
import logging
import sys

import typer

from benchmark.cli import (
    compare,
    convert,
    data,
    leaderboard,
    parse,
    plugins,
    publish,
    run,
    score,
    show,
    submit,
    train,
)
from benchmark.errors import BenchmarkError
from benchmark.files import explain_disk_error

USER_ERROR = 2

app = typer.Typer(
    help="Train and score discourse parsers on identical splits, and publish the leaderboard.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(score.score)
app.command()(convert.convert)
app.command()(leaderboard.leaderboard)
app.command()(compare.compare)
app.command()(submit.submit)
app.command()(publish.publish)
app.command()(publish.verify)
app.command()(train.train)
app.command()(parse.parse)
app.command()(show.show)
app.add_typer(data.app, name="data")
app.add_typer(plugins.app, name="parsers")


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    notices = logging.getLogger("benchmark")
    handler = logging.StreamHandler()
    notices.addHandler(handler)
    notices.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="discourse-bench")
    except (BenchmarkError, OSError) as error:
        print(f"Error: {_explain(error)}", file=sys.stderr)
        sys.exit(USER_ERROR)
    finally:
        notices.removeHandler(handler)


def _explain(error: BenchmarkError | OSError) -> str:
    if isinstance(error, BenchmarkError):
        return str(error)
    return explain_disk_error(error) or (
        f"Cannot use {error.filename or 'a file'}: {error.strerror or error}. "
        "Check that path and its permissions, or choose another."
    )
