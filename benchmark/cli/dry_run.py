"""What `--dry-run` prints: the jobs of a plan, and which of them are reused."""

from tabulate import tabulate

from benchmark.errors import without_controls
from benchmark.harness.execution.run_job import estimate
from benchmark.harness.job import Job, Step
from benchmark.harness.planning.plan import Plan
from benchmark.tasks import DEFAULT_TASK

_ACTIONS = {
    Step.NOTHING: "reused",
    Step.SCORE: "score (predictions reused)",
    Step.PREDICT: "predict (model reused)",
    Step.TRAIN: "train",
}


def describe_plan(plan: Plan) -> str:
    """Return a table with a line for each job."""
    has_folds = any(job.experiment.profile.folds for job in plan.jobs)
    rows: list[list[object]] = [
        [
            job.experiment.task,
            job.parser_title,
            job.experiment.train,
            job.experiment.seed,
            ", ".join(
                evaluation.corpus if has_folds else f"{evaluation.corpus}:{evaluation.split}"
                for evaluation in job.evaluations
            ),
            _action(job),
        ]
        for job in plan.jobs
    ]
    headers = ["task", "parser", "train", "fold" if has_folds else "seed", "score on", "action"]
    first = int(all(job.experiment.task == DEFAULT_TASK for job in plan.jobs))
    costs = [estimate(job, plan.timeout) for job in plan.jobs]
    for name in dict.fromkeys(name for cost in costs for name in cost):
        headers.append(name.replace("_", " "))
        for row, cost in zip(rows, costs, strict=True):
            row.append(cost.get(name))
    table = tabulate([row[first:] for row in rows], headers[first:], intfmt=",")
    note = "The costs are estimates. " if any(costs) else ""
    return without_controls(f"{table}\n\n{note}In {plan.out}")


def _action(job: Job) -> str:
    if job.is_half_trained():
        return "resume training"
    step = job.next_step()
    return "predict" if step == Step.TRAIN and not job.experiment.trains else _ACTIONS[step]
