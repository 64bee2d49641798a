"""Notes in a run's records how many combinations of settings a sweep tried."""

import functools
import glob
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.harness.planning.plan import Plan
from benchmark.results.record import read_record
from benchmark.results.rows import Row
from benchmark.results.store import RECORD_SUFFIX, safe_name


def note_sweep(plan: Plan) -> None:
    """Write the number of settings tried into the records, also if a winner is now the default."""
    winners = functools.cache(functools.partial(_sweep_winners, plan.out))
    for job in plan.jobs:
        experiment = job.experiment
        tried = plan.settings_tried
        if not tried and not experiment.is_variant:
            tried = winners(experiment.task, experiment.parser).get(
                digest_json(experiment.settings)
            )
        for files in map(job.result_files, job.evaluations) if tried else ():
            record = files.intact_record()
            if record and (record.settings_tried or 0) < (tried or 0):
                record.model_copy(update={"settings_tried": tried}).write(files.record)


def _sweep_winners(out: Path, task: str, parser: str) -> dict[str, int]:
    """Map the settings digest of each sweep's winner to the number of settings that were tried.

    A sweep with another profile lies beside `out`, if both have their usual folders.
    """
    start = out.parent.glob("*") if out.parent.name == "runs" else [out]
    pattern = f"records/*/{glob.escape(safe_name(task))}/{glob.escape(safe_name(parser))}*"
    paths = (path for folder in start for path in folder.glob(f"{pattern}/*{RECORD_SUFFIX}"))
    winners: dict[str, int] = {}
    trials: dict[tuple[str, str, int], dict[str, list[float]]] = {}
    for path in paths:
        with suppress(BenchmarkError):
            record = read_record(path)
            if record.settings_tried and record.parser == parser:
                settings = digest_json(record.settings)
                if record.split == "test":
                    winners[settings] = record.settings_tried
                    continue
                key = (record.profile.name, record.code.digest, record.settings_tried)
                scores = trials.setdefault(key, {}).setdefault(settings, [])
                scores.append(Row([record]).main_score)
    for (*_, tried), sweep in trials.items():
        best = max(map(fmean, sweep.values()))
        winners |= {key: tried for key, scores in sweep.items() if fmean(scores) == best}
    return winners
