"""The checks of each task, and the child process that runs them."""

import sys
import traceback
from pathlib import Path
from typing import Any

from benchmark.harness.worker import Channel, explain
from benchmark.plugins import dialogue_checks, document_checks
from benchmark.plugins.trial import Check, Errand, NotOfferedError
from benchmark.tasks import DEFAULT_TASK

PASSED, FAILED, SKIPPED = "ok", "FAILED", "skipped"
CHECKS = dialogue_checks.CHECKS


def checks_of(task: str) -> dict[str, Check]:
    """By name, in the order in which they run."""
    return CHECKS if task == DEFAULT_TASK else document_checks.CHECKS


def run_checks(argument: Any, channel: Channel) -> None:
    """The function of a child. It stops at the first failure, which may have spoilt the parser."""
    errand = Errand.model_validate(argument)
    is_dialogue = errand.task == DEFAULT_TASK
    trial = (dialogue_checks.DialogueTrial if is_dialogue else document_checks.DocumentTrial)(
        errand
    )
    for name in errand.checks:
        try:
            checks_of(errand.task)[name].attempt(trial)
        except NotOfferedError:
            channel.send(check=name, status=SKIPPED, reason="It is optional, and not offered.")
            return
        except Exception as error:
            traceback.print_exc()
            channel.send(check=name, status=FAILED, reason=explain(error) + _place(error, errand))
            return
        channel.send(check=name, status=PASSED, reason="")


def _place(error: Exception, errand: Errand) -> str:
    """The innermost line of the parser's own file."""
    installed: str = getattr(sys.modules.get(str(errand.source.module)), "__file__", "")
    own = errand.source.file or installed
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename == str(own)]
    return f" ({Path(own).name}, line {frames[-1].lineno}: {frames[-1].line})" if frames else ""
