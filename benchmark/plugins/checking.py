"""Runs the contract's checks in child processes, so that a crash or a hang is a finding too."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.harness.entrants import select_entrants
from benchmark.harness.process import Supervision, call_in_process
from benchmark.harness.profile import SAMPLE_PROFILE, load_profile
from benchmark.harness.request import RunRequest
from benchmark.plugins.contract import CHECKS, FAILED, PASSED, SKIPPED, Errand, run_checks

IMPORT = "import"


@dataclass(frozen=True)
class Result:
    """How one check went."""

    check: str
    status: str
    reason: str = ""


def check_parser(
    reference: str,
    overrides: Sequence[str],
    timeout: float,
    log: Path,
    report: Callable[[Result], None],
) -> list[Result]:
    """Every check, each reported as soon as it is known. Tracebacks are added to `log`."""
    request = RunRequest(parsers=[reference], overrides=overrides, timeout=timeout)
    [entrant] = select_entrants(request, load_profile(SAMPLE_PROFILE).for_task(request.task))
    results: dict[str, Result] = {}

    def note(event: dict[str, Any]) -> None:
        results[event["check"]] = Result(**event)
        report(results[event["check"]])

    if entrant.import_failure is not None:
        log.write_text(entrant.import_failure.log, encoding="utf-8")
        note({"check": IMPORT, "status": FAILED, "reason": entrant.import_failure.message})
        return list(results.values())
    note({"check": IMPORT, "status": PASSED})
    supervision = Supervision(on_event=note, timeout=timeout)
    settings = entrant.settings | entrant.files
    with tempfile.TemporaryDirectory() as folder:
        while names := _next_checks(results, note):
            errand = Errand(
                source=entrant.source, settings=settings, checks=names, folder=Path(folder)
            )
            outcome = call_in_process(run_checks, errand.model_dump(mode="json"), log, supervision)
            if outcome.error is not None:
                fatal = next(name for name in names if name not in results)
                note({"check": fatal, "status": FAILED, "reason": outcome.error})
    return list(results.values())


def _next_checks(results: dict[str, Result], note: Callable[[dict[str, Any]], None]) -> list[str]:
    """Those that one process can do next. One whose prerequisite did not pass is skipped."""
    names: list[str] = []
    for name, check in CHECKS.items():
        if name in results:
            continue
        if unmet := [n for n in check.needs if n in results and results[n].status != PASSED]:
            if not names:
                note({"check": name, "status": SKIPPED, "reason": f"It needs: {unmet[0]}."})
        elif not names or check.is_in_new_process == CHECKS[names[0]].is_in_new_process:
            names.append(name)
    return names
