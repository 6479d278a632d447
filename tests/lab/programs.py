"""Install the lab's programs into a cache, once. `python -m tests.lab.programs` does it ahead of a run."""

import fcntl
import functools
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

INSTALL_TIMEOUT_S = 900
KUBERNETES = ("kubernetes-server=1.34", "kubernetes-client=1.34", "etcd", "kustomize", "kubernetes-helm")
DATABASES = ("postgresql", "redis-server")
DEPLOYERS = ("argocd-cli", "helmfile", "flux")
KUBELET = ("kubernetes-node=1.34",)
CONTAINER_RUNTIME = ("containerd", "runc", "busybox-static", "containernetworking-plugins")
NETWORK_PLUGINS = ("ptp", "host-local", "loopback")
NODE_PROGRAMS = (
    "kubelet",
    "containerd",
    "containerd-shim-runc-v2",
    "ctr",
    "runc",
    "busybox",
    *NETWORK_PLUGINS,
)


class NotInstallable(Exception):
    """This machine cannot get a program; the message says why."""


def lab_folder():
    cache = os.environ.get("TRUEUP_LAB_DIR") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache).absolute() / "trueup" / "lab"


# Read once, so that a test which moves HOME does not start a second install.
LAB = lab_folder()
SYSTEM_LAB = Path("/var/cache/trueup/lab")


def _run(*command, cwd=None):
    if not shutil.which(command[0]):
        raise NotInstallable(f"{command[0]} is not on PATH")
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=INSTALL_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise NotInstallable(f"{command[0]} did not finish in {INSTALL_TIMEOUT_S} s") from None
    if done.returncode:
        raise NotInstallable(f"{command[0]} failed: {(done.stderr or done.stdout).strip()[-400:]}")


def _install_conda(packages, prefix):
    channel = ("--override-channels", "--channel", "conda-forge")
    _run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, *channel, *packages)


@contextmanager
def _unpacked(*packages):
    """Unpack Debian's packages instead of installing them, so that no system service starts."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        try:
            _run("apt-get", "-qq", "download", *packages, cwd=scratch)
        except NotInstallable:
            # Package lists of its own need no root and leave the system's alone.
            (scratch / "lists" / "partial").mkdir(parents=True)
            private = ("-o", f"Dir::State::lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}")
            _run("apt-get", "-qq", *private, "update")
            _run("apt-get", "-qq", *private, "download", *packages, cwd=scratch)
        for package in scratch.glob("*.deb"):
            _run("dpkg", "-x", package, scratch / "unpacked")
        yield scratch / "unpacked"


def _install_debian(package, prefix):
    with _unpacked(package) as root:
        shutil.copytree(root / "usr" / "bin", prefix / "bin")


def _install_alertmanager(prefix):
    """Debian's build has its templates' path compiled in. It is made relative, at the same length."""
    with _unpacked("prometheus-alertmanager") as root:
        shutil.copytree(root / "usr" / "bin", prefix / "bin")
        shutil.copytree(root / "usr" / "share" / "prometheus", prefix / "usr" / "share" / "prometheus")
    server, folder = prefix / "bin" / "prometheus-alertmanager", b"prometheus/alertmanager"
    server.write_bytes(server.read_bytes().replace(b"/usr/share/" + folder, b"usr/share//" + folder))


def _install_pgbouncer(prefix):
    """With the libraries that a plain machine lacks. Their packages' names differ between releases."""
    with _unpacked(
        "pgbouncer", "?narrow(?name(^libc-?ares2$), ?version(.))", "?name(^libevent-2\\.1-7t?6?4?$)"
    ) as root:
        shutil.copytree(root / "usr" / "sbin", prefix / "bin")
        (prefix / "lib").mkdir()
        for library in root.glob("**/lib*.so.*"):
            shutil.copy(library, prefix / "lib")


def _install_node(prefix):
    _install_conda(KUBELET, prefix)
    with _unpacked(*CONTAINER_RUNTIME) as root:
        # Releases differ in which of these folders holds what.
        for folder in ("bin", "usr/bin", "usr/sbin", "usr/lib/cni"):
            for path in (root / folder).glob("*"):
                if path.name in NODE_PROGRAMS:
                    shutil.copy(path, prefix / "bin")


INSTALLERS = {
    "kubernetes": functools.partial(_install_conda, KUBERNETES),
    "prometheus": functools.partial(_install_debian, "prometheus"),
    "exporter": functools.partial(_install_debian, "prometheus-postgres-exporter"),
    "alertmanager": _install_alertmanager,
    "victoria": functools.partial(_install_debian, "victoria-metrics"),
    "pgbouncer": _install_pgbouncer,
    "trino": functools.partial(_install_conda, ("trino-server",)),
    "databases": functools.partial(_install_conda, DATABASES),
    "deployers": functools.partial(_install_conda, DEPLOYERS),
    "node": _install_node,
}
BUNDLES = {
    **dict.fromkeys(("etcd", "etcdctl", "kubectl", "kustomize", "helm"), "kubernetes"),
    **dict.fromkeys(("kube-apiserver", "kube-controller-manager", "kube-scheduler"), "kubernetes"),
    **dict.fromkeys(("prometheus", "promtool"), "prometheus"),
    "prometheus-postgres-exporter": "exporter",
    **dict.fromkeys(("prometheus-alertmanager", "amtool"), "alertmanager"),
    **dict.fromkeys(("victoria-metrics", "vmalert"), "victoria"),
    "pgbouncer": "pgbouncer",
    "trino-server": "trino",
    **dict.fromkeys(("initdb", "postgres", "redis-server"), "databases"),
    **dict.fromkeys(("argocd", "helmfile", "flux"), "deployers"),
    **dict.fromkeys(NODE_PROGRAMS, "node"),
}


def _home_of(bundle):
    """PostgreSQL and the node do not run as root, and the users who run them cannot enter root's home."""
    closed = any(folder.exists() and not folder.stat().st_mode & stat.S_IXOTH for folder in LAB.parents)
    return (
        SYSTEM_LAB if bundle in ("databases", "pgbouncer", "node") and os.geteuid() == 0 and closed else LAB
    )


@functools.cache
def _install(bundle):
    """Return why the bundle is missing, or None. Cached, so that a failure is waited for only once."""
    home = _home_of(bundle)
    prefix = home / bundle
    finished = prefix / ".installed"
    if finished.exists():
        return None
    try:
        home.mkdir(parents=True, exist_ok=True)
        with (home / f"{bundle}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                INSTALLERS[bundle](prefix)
                finished.touch()
    except (NotInstallable, OSError) as error:
        return f"the lab cannot install {bundle} into {home}: {error}"
    return None


def program(name):
    """Return a program's path. Where it cannot be installed the test skips, or fails with CI=true."""
    if reason := _install(BUNDLES[name]):
        if os.environ.get("CI") == "true":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    return _home_of(BUNDLES[name]) / BUNDLES[name] / "bin" / name


def main():
    # Only root can start the node, and Trino's test is opt-in.
    bundles = [one for one in INSTALLERS if one != "trino" and (one != "node" or os.geteuid() == 0)]
    reasons = [reason for bundle in bundles if (reason := _install(bundle))]
    if reasons:
        sys.exit("\n".join(reasons))
    print(f"The lab is installed in {LAB}")


if __name__ == "__main__":
    main()
