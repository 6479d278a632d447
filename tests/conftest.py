import fcntl
import functools
import os
import re

import pytest
from hypothesis import settings

from tests.lab.node_sandbox import UNSUPPORTED
from tests.support import Trueup

pytest_plugins = ["tests.lab.fixtures"]

SLOW_FOLDERS = ("app", "notebook", "delivery", "faults", "prometheus")
SERVERS = re.compile(r"tests\.lab\.(?:alertmanager|argo|aws|cluster|postgres|prometheus|redis)\b")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Nothing in a test may reach out, or find the developer's own cluster.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    STREAMLIT_BROWSER_GATHER_USAGE_STATS="false",
    KUBECONFIG=os.devnull,
    NO_PROXY="127.0.0.1,localhost",
    COLUMNS="160",
    TRUEUP_DEBUG="1",
)
os.environ.pop("KUBERNETES_SERVICE_HOST", None)


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="Leave out what needs a server, browser or notebook."
    )
    parser.addoption(
        "--trino", action="store_true", help="Also run the export's definitions on a real Trino."
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--trino"):
        items[:] = [item for item in items if item.path.name != "test_trino.py"]
    if config.getoption("--quick"):
        items[:] = [item for item in items if not _is_slow(item)]


def _is_slow(item):
    in_lab = not {"cluster", "node", "demo_store"}.isdisjoint(item.fixturenames)
    return in_lab or item.path.parent.name in SLOW_FOLDERS or bool(SERVERS.search(_text_of(item.path)))


@functools.cache
def _text_of(path):
    return path.read_text()


@pytest.fixture
def trueup(tmp_path, monkeypatch):
    """The command line, run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Trueup()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skipped test is a failed one: it is green without having looked.

    The exception is a test of the node on a machine that cannot run one, which no install would mend.
    """
    report = yield
    if report.skipped and os.environ.get("CI") == "true" and UNSUPPORTED not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"skipped, which CI=true forbids: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    """The demo's store, built once for a whole run. Tests must not write to it."""
    from trueup.demo.build import build_demo
    from trueup.store.folder import Store

    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "demo-store"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not Store(folder).snapshots():
            build_demo(Store(folder))
    return folder
