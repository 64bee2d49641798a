"""Calls a function in a child process, follows it, and sees that nothing of it is left running."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmark.runtime.child import SAVING, Channel

#: These two reasons for an early end are not the child's fault.
STOPPED = "Interrupted."
TERMINATED = "Its process was ended by SIGTERM. Repeat the command to resume."
#: How long a child that is told to stop may take to save its work.
SAVING_SECONDS = 120

_Child = subprocess.Popen[bytes]
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 30
_ANSWER_SECONDS = 5


def is_past(deadline: float | None) -> bool:
    """Whether there is a deadline, as `time.time()` gives it, and it has come."""
    return deadline is not None and time.time() >= deadline


@dataclass(frozen=True, kw_only=True)
class Supervision:
    """How a child is started and watched."""

    #: This callback gets whatever the child sends before its result.
    on_event: Callable[[dict[str, Any]], None] = lambda event: None
    should_stop: Callable[[], bool] = lambda: False
    timeout: float | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None
    #: When the child must save and stop, as `time.time()` will give it.
    stop_at: float | None = None

    def is_stopped(self) -> bool:
        """Whether the run was stopped, or its deadline has come."""
        return self.should_stop() or is_past(self.stop_at)


@dataclass(frozen=True)
class Outcome:
    """What the function returned, or why it did not."""

    result: Any = None
    error: str | None = None


def call_in_process(
    function: Callable[[Any, Channel], Any], argument: Any, log: Path, supervision: Supervision
) -> Outcome:
    """Call `function` in a child process, whose output is added to `log`.

    The argument and the result travel as JSON.
    """
    call = {"function": f"{function.__module__}:{function.__name__}", "argument": argument}
    # The child gets this process's search path, so that it runs the code that the plan digested.
    search_path = os.pathsep.join(entry or str(Path.cwd()) for entry in sys.path)
    fixed = {"PYTHONPATH": search_path, "PYTHONHASHSEED": "0"}
    # A plugin's transformer would fetch kernels on a GPU, and fail where there is no network.
    defaults = {"USE_HUB_KERNELS": "0"}
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        log.open("ab") as log_file,
        subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "benchmark.runtime.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log_file,
            env={**defaults, **os.environ, **supervision.environment, **fixed},
            cwd=supervision.folder,
            start_new_session=True,
        ) as child,
    ):
        watchdog = _Watchdog(child, supervision)
        try:
            watchdog.start()
            _send(child, call)
            if (outcome := _follow(child, supervision, watchdog)) and not watchdog.reason:
                watchdog.dismiss()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(timeout=_EXIT_SECONDS)
                return outcome
            status = child.wait()
        finally:
            watchdog.dismiss()
            _end_with_helpers(child)
    reason = watchdog.reason or _explain_exit(status)
    with suppress(OSError), log.open("a", encoding="utf-8") as text:
        print(reason, file=text)
    return Outcome(error=reason)


def _send(child: _Child, call: dict[str, Any]) -> None:
    assert child.stdin is not None
    with suppress(BrokenPipeError, ValueError):  # the watchdog may have closed the pipe
        child.stdin.write(json.dumps(call).encode() + b"\n")
        child.stdin.flush()


def _follow(child: _Child, supervision: Supervision, watchdog: "_Watchdog") -> Outcome | None:
    assert child.stdout is not None
    for line in child.stdout:
        if not (line.startswith(b"{") and line.endswith(b"\n")):
            continue  # printed at start-up, or cut off by the child's death
        event = json.loads(line)
        if "result" in event or "error" in event:
            return Outcome(**event)
        watchdog.is_child_saving |= event.get("stage") == SAVING
        supervision.on_event(event)
    return None


class _Watchdog(threading.Thread):
    """Ends a child at its timeout, or when the run is stopped."""

    def __init__(self, child: _Child, supervision: Supervision) -> None:
        super().__init__(daemon=True)
        self._child, self._supervision = child, supervision
        self._dismissed = threading.Event()
        self.reason: str | None = None
        self.is_child_saving = False

    def dismiss(self) -> None:
        self._dismissed.set()

    def run(self) -> None:
        timeout, start = self._supervision.timeout, time.monotonic()
        while self.reason is None and not self._dismissed.wait(_POLL_SECONDS):
            if self._supervision.is_stopped():
                self.reason = STOPPED
            elif timeout is not None and time.monotonic() - start > timeout:
                self.reason = (
                    f"It was stopped at the timeout of {timeout:g} s; the log shows where it was. "
                    "If it is only slow, raise --timeout."
                )
                self._ask_for_traceback()
        if self.reason is not None:
            self._let_save()
            _end_with_helpers(self._child)

    def _let_save(self) -> None:
        """Close the child's input, which tells it to stop, and wait while it saves its work."""
        assert self._child.stdin is not None
        with suppress(BrokenPipeError):
            self._child.stdin.close()
        if not self._dismissed.wait(_ANSWER_SECONDS) and self.is_child_saving:
            self._dismissed.wait(SAVING_SECONDS)

    def _ask_for_traceback(self) -> None:
        if sys.platform != "win32":
            self._child.send_signal(signal.SIGUSR1)
            self._dismissed.wait(1)


def _end_with_helpers(child: _Child) -> None:
    """Kill the child and its process group, which holds any processes that a parser started."""
    child.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)


def _explain_exit(status: int) -> str:
    if status == -signal.SIGTERM:
        return TERMINATED
    if status == -9:
        return (
            "Its process was killed, most likely for lack of memory. Close other programs or lower "
            "--jobs and repeat the command to resume, or start afresh with smaller settings "
            "(pass_tokens and chunk_units in our neural parsers)."
        )
    cause = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"status {status}"
    return f"Its process ended early ({cause})."
