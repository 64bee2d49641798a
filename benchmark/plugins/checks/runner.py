"""Runs the contract's checks in child processes, so that a crash or a hang is a finding too."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.files import as_json
from benchmark.plugins.checks.child import FAILED, PASSED, SKIPPED, run_checks
from benchmark.plugins.checks.trial import CheckRequest, checks_of
from benchmark.plugins.inspection import ImportFailure
from benchmark.runtime.process import Supervision, call_in_process
from benchmark.tasks import Check

IMPORT = "import"


@dataclass(frozen=True)
class Result:
    """How one check went."""

    check: str
    status: str
    reason: str = ""
    #: For a failure: why it matters, or the usual cure.
    advice: str = ""


def try_parser(
    request: CheckRequest,
    import_failure: ImportFailure | None,
    timeout: float | None,
    log: Path,
    report: Callable[[Result], None],
) -> list[Result]:
    """Run every check, and report each result at once. Tracebacks are added to `log`."""
    checks = checks_of(request.task)
    results: dict[str, Result] = {}

    def note(event: dict[str, Any]) -> None:
        if "check" not in event:  # the process says that it is stopping
            return
        check = checks.get(event["check"]) if event["status"] == FAILED else None
        results[event["check"]] = Result(**event, advice=check.advice if check else "")
        report(results[event["check"]])

    if import_failure is not None:
        log.write_text(import_failure.log, encoding="utf-8")
        note({"check": IMPORT, "status": FAILED, "reason": import_failure.message})
        return list(results.values())
    note({"check": IMPORT, "status": PASSED})
    supervision = Supervision(on_event=note, timeout=timeout)
    with tempfile.TemporaryDirectory() as folder:
        while names := _next_checks(checks, results, note):
            request.checks, request.folder = names, Path(folder)
            outcome = call_in_process(run_checks, as_json(request), log, supervision)
            if outcome.error is not None:
                # A process may also die after its last check has reported.
                fatal = next((name for name in names if name not in results), names[-1])
                note({"check": fatal, "status": FAILED, "reason": outcome.error})
    return list(results.values())


def _next_checks(
    checks: dict[str, Check], results: dict[str, Result], note: Callable[[dict[str, Any]], None]
) -> list[str]:
    """The checks that one process can run next. A check with an unmet prerequisite is skipped."""
    names: list[str] = []
    for name, check in checks.items():
        if name in results:
            continue
        if check.needs in results and results[check.needs].status != PASSED:
            if not names:
                note({"check": name, "status": SKIPPED, "reason": f"It needs: {check.needs}."})
        elif not names or check.is_in_new_process == checks[names[0]].is_in_new_process:
            names.append(name)
    return names
