"""What the child process of `parsers check` does."""

import sys
import traceback
from pathlib import Path
from typing import Any

from benchmark.plugins.checks.trial import CheckRequest, NotOfferedError, Trial, checks_of
from benchmark.runtime.child import Channel, explain

PASSED, FAILED, SKIPPED = "ok", "FAILED", "skipped"


def run_checks(argument: Any, channel: Channel) -> None:
    """The function of a child. It stops at the first failure, which may have spoilt the parser."""
    request = CheckRequest.model_validate(argument)
    trial = Trial(request)
    for name in request.checks:
        try:
            checks_of(request.task)[name].attempt(trial)
        except NotOfferedError:
            channel.send(check=name, status=SKIPPED, reason="It is optional, and not offered.")
            return
        except Exception as error:
            traceback.print_exc()
            channel.send(check=name, status=FAILED, reason=explain(error) + _place(error, request))
            return
        channel.send(check=name, status=PASSED, reason="")


def _place(error: Exception, request: CheckRequest) -> str:
    """The innermost line of the parser's own file."""
    installed: str = getattr(sys.modules.get(str(request.source.module)), "__file__", "")
    own = request.source.file or installed
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename == str(own)]
    return f" ({Path(own).name}, line {frames[-1].lineno}: {frames[-1].line})" if frames else ""
