"""Linux namespaces in which a kubelet can be root without being the machine's root."""

import ctypes
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

# A skip that gives this reason is allowed with CI=true.
UNSUPPORTED = "this machine cannot run the lab's node"
# Who the sandbox's root is on the machine.
ROOT_ID = 300_000
CLONE_NEWNET = 0x40000000
NAMESPACES = ("--net", "--mount", "--pid", "--uts", "--ipc")
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
# The shell stays, as process 1, to reap orphans. `cat` ends with the test run, even one that is killed.
INIT = """
mount --make-rshared /
for folder in /run /var/lib /var/log; do mount -t tmpfs lab $folder; done
echo ready
cat
exit
"""


class Sandbox:
    """It has no route out, and its processes and mounts end with it. Use it in a `with` block."""

    def __enter__(self):
        if sys.platform != "linux" or os.geteuid() != 0:
            pytest.skip(f"{UNSUPPORTED}: it takes root on Linux to map a range of user ids")
        for name in ("unshare", "nsenter", "mount", "apt-get", "dpkg"):
            if not shutil.which(name):
                pytest.skip(f"{UNSUPPORTED}: {name} is not on PATH")
        # runc needs a range of ids, and only a process outside the user namespace may write one.
        with _hold("unshare", "--user", "sh", "-c", "echo ready; cat") as users:
            try:
                for name in ("uid_map", "gid_map"):
                    Path(f"/proc/{users.pid}/{name}").write_text(f"0 {ROOT_ID} 65536")
            except OSError as error:
                pytest.skip(f"{UNSUPPORTED}: user ids cannot be mapped: {error}")
            unshare = ("unshare", *NAMESPACES, "--fork", "--kill-child", "--mount-proc")
            self._holder = _hold("nsenter", f"--target={users.pid}", "--user", *unshare, "sh", "-ec", INIT)
        (self._init,) = psutil.Process(self._holder.pid).children()
        return self

    def __exit__(self, *_error):
        # The kernel ends every process of a pid namespace before it lets the first one go.
        with suppress(psutil.NoSuchProcess):
            self._init.kill()
        self._holder.communicate()

    def command(self, *command):
        """The command line that runs `command` as the sandbox's root. End it with `stop`."""
        return ["nsenter", f"--target={self._init.pid}", "--user", *NAMESPACES, *map(str, command)]

    @contextmanager
    def network(self):
        """Move this thread, and the threads and processes it starts, into the sandbox's network."""
        with (
            Path("/proc/thread-self/ns/net").open("rb") as before,
            Path(f"/proc/{self._init.pid}/ns/net").open("rb") as inside,
        ):
            _join_network(inside)
            try:
                yield
            finally:
                _join_network(before)


def stop(process):
    """End a process and its children. They go first, since nsenter passes on no signal."""
    if process.poll() is not None:
        return
    for child in psutil.Process(process.pid).children():
        with suppress(psutil.NoSuchProcess):
            child.kill()
    # A moment for the parent to reap them.
    with suppress(subprocess.TimeoutExpired):
        process.wait(0.5)
    process.kill()
    process.wait()


def _hold(*command):
    """Start a command that says `ready` and then keeps its namespaces until its input closes."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(command, cwd="/", env={"PATH": SYSTEM_PATH}, text=True, **pipes)
    if process.stdout.readline() != "ready\n":
        pytest.skip(f"{UNSUPPORTED}: {process.communicate()[1].strip()}")
    return process


def _join_network(file):
    # os.setns needs Python 3.12.
    if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
