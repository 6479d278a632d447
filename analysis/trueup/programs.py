"""The programs and folders that a collector needs for a while."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress


def work_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="trueup-")


def run_program(
    command: Sequence[str],
    *,
    env: Mapping[str, str],
    timeout_s: float,
    given: bytes = b"",
    may_prompt: bool = False,
) -> subprocess.CompletedProcess[bytes]:
    """As `subprocess.run` with the output captured, but no descendant outlives the timeout."""
    # In a session of its own, what it starts can be killed with it; but it cannot ask for a password.
    apart, pipe = not (may_prompt and _has_terminal()), subprocess.PIPE
    with subprocess.Popen(
        command, start_new_session=apart, env=env, stdin=pipe, stdout=pipe, stderr=pipe
    ) as child:
        try:
            output, errors = child.communicate(given, timeout_s)
        finally:
            _kill(child)
    return subprocess.CompletedProcess(command, child.returncode, output, errors)


def _has_terminal() -> bool:
    return any(map(os.isatty, (0, 1, 2)))


def _kill(child: subprocess.Popen[bytes]) -> None:
    # Once it has been waited for, its id may be another process's.
    if child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        with suppress(subprocess.TimeoutExpired):
            child.wait(1)
