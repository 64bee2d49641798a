"""Progress on standard error: bars on a terminal, occasional lines anywhere else."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

LINE_INTERVAL_SECONDS = 30


class RunProgress:
    """One bar for the jobs, and one for the current job's stage with its time left."""

    def __init__(self, job_count: int) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=15),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}", markup=False),
            console=self._console,
            transient=True,
            disable=not self._console.is_interactive,
        )
        self._job_count, self._finished = job_count, 0
        self._jobs_bar = self._bars.add_task("", total=job_count, left="")
        self._stage_bar = self._bars.add_task("", total=None, left="")
        self._title, self._stage = "", ""
        self._job_start = self._printed_at = 0.0
        self._first_report: tuple[float, float] | None = None

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def start_job(self, title: str) -> None:
        """The next job begins."""
        self._title = f"[{self._finished + 1}/{self._job_count}] {title}"
        self._job_start = self._printed_at = time.monotonic()
        self._bars.update(self._jobs_bar, description=self._title)
        self.update("starting", 0, 0)

    def update(self, stage: str, done: float, total: float) -> None:
        """A total of 0 means that the stage's length is unknown."""
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._first_report = stage, None
            self._bars.remove_task(self._stage_bar)
            self._stage_bar = self._bars.add_task(f"  {stage}", total=None, left="")
        if total <= 0:
            return
        # Measured from the first report, since a resumed stage does not start at 0.
        since, done_then = self._first_report = self._first_report or (now, done)
        left = ""
        if done > done_then:
            left = f"{_clock((now - since) * (total - done) / (done - done_then))} left"
        self._bars.update(self._stage_bar, completed=done, total=total, left=left)
        if self._bars.disable and left and now - self._printed_at > LINE_INTERVAL_SECONDS:
            self._printed_at = now
            self._console.print(f"{self._title}: {stage} {done / total:.0%}, {left}")

    def finish_job(self, failed: bool) -> None:
        """The current job is over."""
        self._finished += 1
        self._bars.advance(self._jobs_bar)
        outcome = "FAILED after" if failed else "done in"
        self._console.print(
            f"{self._title}: {outcome} {_clock(time.monotonic() - self._job_start)}"
        )


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(max(seconds, 0))))
