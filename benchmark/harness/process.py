"""Starts one job's worker process, follows it, and sees that nothing of it is left running."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from benchmark.harness.jobs import Job
from benchmark.harness.progress import RunProgress


def run_in_process(job: Job, progress: RunProgress) -> str | None:
    """None if the job finished, and otherwise the reason."""
    job.log_file.parent.mkdir(parents=True, exist_ok=True)
    # The same search path as here, so that the worker runs the code that the plan digested.
    search_path = os.pathsep.join(entry or str(Path.cwd()) for entry in sys.path)
    environment = {**os.environ, "PYTHONPATH": search_path, "PYTHONHASHSEED": "0"}
    command = [sys.executable, "-P", "-u", "-m", "benchmark.harness.worker"]
    pipe = subprocess.PIPE
    with (
        job.log_file.open("ab") as log_file,
        subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=log_file,
            env=environment,
            start_new_session=True,
        ) as child,
    ):
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            with suppress(BrokenPipeError):
                child.stdin.write(job.model_dump_json().encode() + b"\n")
                child.stdin.flush()
            for line in child.stdout:
                event = json.loads(line) if line.startswith(b"{") else {}
                if "stage" in event:
                    progress.update(event["stage"], event["done"], event["total"])
                elif "error" in event or "finished" in event:
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(timeout=30)
                    return str(event["error"]) if "error" in event else None
            return _explain_exit(child.wait())
        finally:
            _end_with_helpers(child)


def _end_with_helpers(child: "subprocess.Popen[bytes]") -> None:
    """A parser may have started processes of its own; they share the worker's process group."""
    child.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)


def _explain_exit(status: int) -> str:
    if status == -9:
        return (
            "The job's process was killed, most likely for lack of memory. Close other programs "
            "and repeat the command to resume, or start afresh with smaller settings "
            "(pass_tokens and chunk_units in our neural parsers)."
        )
    cause = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"status {status}"
    return f"The job's process ended early ({cause})."
