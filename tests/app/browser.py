"""The app on loopback, and a Chromium that reaches nothing else."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def serving(store):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "trueup", "app", "--no-browser", f"--port={port}", f"--store={store}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while not _listening(port):
                assert server.poll() is None and time.monotonic() < deadline, "the app did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # Chromium's sandbox cannot start as root.
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET, chromium_sandbox=os.geteuid() != 0
        )


def settle(tab):
    """Wait until the page has run and its tables and charts have loaded."""
    tab.wait_for_selector("[data-testid=stMain] :is(h1, h2, h3, [data-testid=stAlert])", timeout=90_000)
    tab.wait_for_selector("[data-test-script-state=notRunning]", timeout=90_000)
    tab.wait_for_function("!document.querySelector('[data-testid=stSkeleton]')", timeout=60_000)
