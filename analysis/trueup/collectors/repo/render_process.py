"""Run Helm or Kustomize under a memory cap."""

import re
import subprocess
from collections.abc import Mapping, Sequence

from trueup.collectors.repo.checkout import Unreadable
from trueup.programs import run_program

TIMEOUT_S = 120
MAX_MEMORY_MB = 2048
# One huge allocation slips past the cap on data, so addresses are capped too. Go reserves many unused.
_RESERVED_MB = 2048
_OUT_OF_MEMORY = re.compile(rb"(?m)^fatal error: .*(?:out of memory|cannot allocate memory)")


def run_renderer(
    name: str, command: Sequence[str], env: Mapping[str, str], given: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    # A shell sets the cap, as `preexec_fn` is unsafe with threads. Where it cannot, a lower one is in force.
    data_kb, addresses_kb = MAX_MEMORY_MB << 10, (MAX_MEMORY_MB + _RESERVED_MB) << 10
    script = f'ulimit -d {data_kb} 2>/dev/null; ulimit -v {addresses_kb} 2>/dev/null; exec "$@"'
    # Go collects its garbage before the cap is near, and glibc reserves no addresses for each thread.
    env = {"GOMEMLIMIT": f"{MAX_MEMORY_MB // 2}MiB", "MALLOC_ARENA_MAX": "1", **env}
    try:
        done = run_program(
            ["/bin/sh", "-c", script, name, *command], env=env, timeout_s=TIMEOUT_S, given=given
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"not rendered: {name} did not finish in {TIMEOUT_S} s") from None
    if done.returncode and _OUT_OF_MEMORY.search(done.stderr):
        raise Unreadable(f"not rendered: {name} ran out of memory, of which it gets {MAX_MEMORY_MB} MB")
    return done
