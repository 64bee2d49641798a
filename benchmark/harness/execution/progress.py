"""Progress on standard error: bars on a terminal, occasional lines anywhere else."""

import itertools
import time
from datetime import timedelta
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from benchmark.errors import without_controls

LINE_INTERVAL_SECONDS = 30


class RunProgress:
    """One bar for the jobs, and one for each running job's stage with its time left."""

    def __init__(self, job_count: int) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self.bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=15),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}", markup=False),
            console=self.console,
            transient=True,
            disable=not self.console.is_interactive,
        )
        self.jobs_bar = self.bars.add_task("Jobs", total=job_count, left="")
        self._job_count, self._numbers = job_count, itertools.count(1)

    def __enter__(self) -> Self:
        self.bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.bars.disable:
            self.bars.stop()

    def follow(self, title: str) -> "JobProgress":
        """Return the next job's bar. Its clock starts at the first report, as jobs may queue."""
        return JobProgress(
            self, f"[{next(self._numbers)}/{self._job_count}] {without_controls(title)}"
        )


class JobProgress:
    """The progress bar of one job."""

    def __init__(self, run: RunProgress, title: str) -> None:
        self._run, self._title, self._stage = run, title, ""
        self._bar: TaskID | None = None
        self._start = self._printed_at = time.monotonic()
        self._first_report: tuple[float, float] | None = None
        self._is_over = False

    def report(self, event: dict[str, Any]) -> None:
        """Show a progress event of the job. A total of 0 means an unknown length."""
        stage, done, total = event["stage"], event["done"], event["total"]
        now, bars = time.monotonic(), self._run.bars
        if self._is_over:  # a cluster's last report may arrive after the result
            return
        if self._bar is None or stage != self._stage:
            if self._bar is None:
                self._start = self._printed_at = now
            else:
                bars.remove_task(self._bar)
            self._stage, self._first_report = stage, None
            self._bar = bars.add_task(f"{self._title}: {stage}", total=None, left="")
        if total <= 0:
            return
        # Speed is measured from the first report, since a resumed stage does not start at 0.
        since, done_then = self._first_report = self._first_report or (now, done)
        left = ""
        if done > done_then:
            left = f"{_clock((now - since) * (total - done) / (done - done_then))} left"
        bars.update(self._bar, completed=done, total=total, left=left)
        if bars.disable and left and now - self._printed_at > LINE_INTERVAL_SECONDS:
            self._printed_at = now
            self._run.console.print(f"{self._title}: {stage} {done / total:.0%}, {left}")

    def finish(self, outcome: str) -> None:
        """Remove the job's bar and print `outcome`, in which `{time}` stands for the duration."""
        self._is_over = True
        if self._bar is not None:
            self._run.bars.remove_task(self._bar)
        self._run.bars.advance(self._run.jobs_bar)
        spent = _clock(time.monotonic() - self._start)
        self._run.console.print(f"{self._title}: {outcome.format(time=spent)}")


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(max(seconds, 0))))
