"""What one attempt at a training leaves beside its checkpoint: its time, and the files it read."""

import json
import shutil
from contextlib import suppress
from typing import Any

from benchmark.files import write_atomically
from benchmark.harness.job import Job
from benchmark.plugins.inputs import Inputs, changed_inputs
from benchmark.results.provenance import Stopwatch


class Attempt:
    """One attempt at a training. It continues earlier ones, unless their input files changed."""

    def __init__(self, job: Job, read_so_far: Inputs) -> None:
        self._spent_file = job.work_folder / "spent.json"
        self._journal = job.work_folder / "inputs.jsonl"
        #: The digests of the files that the earlier attempts read.
        self.inputs: dict[str, str | None] = {}
        with suppress(FileNotFoundError):
            lines = self._journal.read_text("utf-8").splitlines(keepends=True)
            self.inputs = dict(json.loads(line) for line in lines if line.endswith("\n"))
        if changed_inputs(self.inputs, job.source):
            shutil.rmtree(job.work_folder)
            self.inputs = {}
        entries = {**self.inputs, **read_so_far}.items()
        write_atomically(self._journal, "".join(f"{json.dumps(entry)}\n" for entry in entries))
        spent: dict[str, Any] = {"attempts": 0, "times": {}}
        with suppress(FileNotFoundError):
            spent = json.loads(self._spent_file.read_bytes())
        self.number: int = spent["attempts"] + 1
        self.stopwatch = Stopwatch(**spent["times"])

    def note_input(self, name: str, digest: str | None) -> None:
        """Record an input file at once, as the process may be killed after its next checkpoint."""
        with self._journal.open("a", encoding="utf-8") as file:
            print(json.dumps([name, digest]), file=file)

    def note_time(self) -> None:
        """Record the time spent so far, so that the next attempt can add to it."""
        spent = {"attempts": self.number, "times": self.stopwatch.read()}
        write_atomically(self._spent_file, json.dumps(spent))
