"""What the child process of `parsers check` does."""

import sys
import traceback
from pathlib import Path
from typing import Any

from benchmark.plugins.checks.trial import CheckRequest, NotOfferedError, Trial, checks_of
from benchmark.runtime.child import Channel, explain

PASSED, FAILED, SKIPPED = "ok", "FAILED", "skipped"


def run_checks(argument: Any, channel: Channel) -> None:
    """Run the checks in a child process. Stop at a failure, which may have spoilt the parser."""
    request = CheckRequest.model_validate(argument)
    trial = Trial(request)
    for name in request.checks:
        try:
            checks_of(request.task)[name].attempt(trial)
        except NotOfferedError:
            channel.send(
                check=name, status=SKIPPED, reason="It is optional, and the parser lacks it."
            )
            return
        except Exception as error:
            traceback.print_exc()
            channel.send(check=name, status=FAILED, reason=explain(error) + _place(error, request))
            return
        channel.send(check=name, status=PASSED, reason="")


def _place(error: Exception, request: CheckRequest) -> str:
    """The innermost line of the traceback that lies in the parser's own file."""
    installed: str = getattr(sys.modules.get(str(request.source.module)), "__file__", "")
    parser_file = request.source.file or installed
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == str(parser_file)
    ]
    if not frames:
        return ""
    return f" ({Path(parser_file).name}, line {frames[-1].lineno}: {frames[-1].line})"
