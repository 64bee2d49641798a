"""Runs the contract's checks in child processes, so that a crash or a hang is a finding too."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmark.harness.entrants import Entrant, WrongTaskError, select_entrants
from benchmark.harness.inspection import ImportFailure, Question, inspect_parser
from benchmark.harness.process import Supervision, call_in_process
from benchmark.harness.profile import SAMPLE_PROFILE, load_profile
from benchmark.harness.registry import find_parsers
from benchmark.harness.request import RunRequest
from benchmark.plugins.contract import FAILED, PASSED, SKIPPED, checks_of, run_checks
from benchmark.plugins.trial import Check, Errand
from benchmark.tasks import DEFAULT_TASK, get_task

IMPORT = "import"


@dataclass(frozen=True)
class Result:
    """How one check went."""

    check: str
    status: str
    reason: str = ""
    #: For a failure: why it matters, or the usual cure.
    advice: str = ""


def check_parser(
    reference: str,
    overrides: Sequence[str],
    timeout: float,
    log: Path,
    report: Callable[[Result], None],
    task: str | None = None,
) -> list[Result]:
    """Every check, each reported as soon as it is known. Tracebacks are added to `log`."""
    request = RunRequest(parsers=[reference], overrides=overrides, timeout=timeout)
    task, entrant = _enter(request, task)
    checks = checks_of(task)
    results: dict[str, Result] = {}

    def note(event: dict[str, Any]) -> None:
        if "check" not in event:  # the process says that it is stopping
            return
        check = checks.get(event["check"]) if event["status"] == FAILED else None
        results[event["check"]] = Result(**event, advice=check.advice if check else "")
        report(results[event["check"]])

    if entrant.import_failure is not None:
        log.write_text(entrant.import_failure.log, encoding="utf-8")
        note({"check": IMPORT, "status": FAILED, "reason": entrant.import_failure.message})
        return list(results.values())
    note({"check": IMPORT, "status": PASSED})
    supervision = Supervision(on_event=note, timeout=timeout)
    settings = entrant.settings | entrant.files | entrant.secrets
    with tempfile.TemporaryDirectory() as folder:
        while names := _next_checks(checks, results, note):
            errand = Errand(
                source=entrant.source,
                settings=settings,
                checks=names,
                folder=Path(folder),
                task=task,
            )
            outcome = call_in_process(run_checks, errand.model_dump(mode="json"), log, supervision)
            if outcome.error is not None:
                fatal = next(name for name in names if name not in results)
                note({"check": fatal, "status": FAILED, "reason": outcome.error})
    return list(results.values())


def _enter(request: RunRequest, task: str | None) -> tuple[str, Entrant]:
    """Without a task, dialogue parsing if the parser does that, and else its first."""
    name = get_task(task or DEFAULT_TASK).name
    try:
        profile = load_profile(SAMPLE_PROFILE).for_task(name)
        return name, select_entrants(replace(request, task=name), profile)[0]
    except WrongTaskError:
        found = inspect_parser(
            Question(source=find_parsers(request.parsers[0])[0]), request.timeout
        )
        if task or isinstance(found, ImportFailure) or not found.tasks:
            raise
        return _enter(request, found.tasks[0])


def _next_checks(
    checks: dict[str, Check], results: dict[str, Result], note: Callable[[dict[str, Any]], None]
) -> list[str]:
    """Those that one process can do next. One whose prerequisite did not pass is skipped."""
    names: list[str] = []
    for name, check in checks.items():
        if name in results:
            continue
        if unmet := [n for n in check.needs if n in results and results[n].status != PASSED]:
            if not names:
                note({"check": name, "status": SKIPPED, "reason": f"It needs: {unmet[0]}."})
        elif not names or check.is_in_new_process == checks[names[0]].is_in_new_process:
            names.append(name)
    return names
