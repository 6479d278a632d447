import fcntl
import json
import multiprocessing
import os
import re
import signal
import socketserver
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.lab.cluster import kubeconfig_of
from tests.lab.objects import deployment
from tests.lab.stand_in import listening
from tests.support import write
from trueup.collectors.runtime import worker
from trueup.config.model import Config
from trueup.config.selection import SourceFlags, select_sources
from trueup.programs import run_program
from trueup.tables.sources import Coverage

OVERDUE = "not finished within its deadline of"
DUMP = json.dumps({"apiVersion": "v1", "kind": "List", "items": [deployment("api")]})


def test_the_nearest_deadline_applies_unless_the_flag_is_given():
    prod = {"context": "a", "deadline": "2m", "redis": {"url_env": "URL", "deadline": "3s"}}
    config = Config.model_validate({"deadline": "1h", "env": {"prod": prod, "dev": {"context": "b"}}})

    def deadlines(**flags):
        return [spec.deadline_s for spec in select_sources(SourceFlags(**flags), config)]

    assert deadlines() == [3600, 120, 3, 3600]
    assert deadlines(deadline_s=7) == [7] * 4


@pytest.mark.parametrize("value", ['"0s"', '"soon"', "-1"])
def test_a_deadline_that_is_no_length_of_time_is_refused(trueup, tmp_path, value):
    write(tmp_path, {"trueup.toml": f"[env.prod]\ndeadline = {value}"})
    run = trueup("collect")
    assert (run.status, "env.prod.deadline" in run.stderr) == (2, True)


def two_dumps_and(trueup, tmp_path, monkeypatch, trouble, deadline):
    all_started = multiprocessing.get_context("fork").Barrier(3, timeout=20)

    def read(spec, out):
        out.add(Coverage(env=spec.env, kind="Pod", namespace=None, items=1))
        out.progress("parsing")
        all_started.wait()
        if spec.env == "bad":
            trouble()

    monkeypatch.setattr("trueup.collectors.cluster.dump.collect.collect_dump", read)
    envs = f'[env]\na.dump = "a"\nb.dump = "b"\nbad = {{ dump = "c", deadline = "{deadline}" }}'
    write(tmp_path, {"trueup.toml": f"repos = []\n{envs}"})
    before = psutil.Process().children()
    run = trueup("collect")
    assert (run.status, set(psutil.Process().children()) - set(before)) == (3, set())
    assert trueup.sql("SELECT env FROM coverage ORDER BY env") == [{"env": "a"}, {"env": "b"}]
    return run.stderr


def test_a_source_that_holds_the_interpreter_is_ended_and_leaves_no_row(trueup, tmp_path, monkeypatch):
    said = two_dumps_and(trueup, tmp_path, monkeypatch, lambda: re.match("(a+)+b", "a" * 99), "1s")
    assert f"cluster:bad:dump: {OVERDUE} 1 s (last step: parsing)" in said
    assert "raise --deadline" in said


def test_a_source_whose_process_dies_costs_no_other(trueup, tmp_path, monkeypatch):
    said = two_dumps_and(trueup, tmp_path, monkeypatch, lambda: signal.raise_signal(signal.SIGKILL), "999d")
    assert "cluster:bad:dump: the process that read it died (Killed; last step: parsing)" in said


def test_a_fresh_interpreter_reads_what_a_fork_does(trueup, tmp_path, monkeypatch):
    api = deployment("api")
    api["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
    write(tmp_path, {"shop/api.json": json.dumps(api), "psutil.py": "raise SystemExit"})
    found = []
    for forks in (True, False):
        monkeypatch.setattr(worker, "FORKS", forks)
        reader, writer = os.pipe()
        os.write(
            writer,
            json.dumps(
                {"apiVersion": "v1", "kind": "List", "items": [api | {"status": {"replicas": 1}}]}
            ).encode(),
        )
        os.close(writer)
        os.set_inheritable(reader, True)
        trueup("collect", "shop", "--dump", f"/dev/fd/{reader}")
        os.close(reader)
        assert trueup.sql("SELECT status FROM sources") == [{"status": "ok"}] * 3
        found.append(trueup.sql("SELECT * EXCLUDE (snapshot) FROM workload_fields ORDER BY ALL"))
    assert found[0] == found[1]
    assert "PASSWORD" in str(found[0])


@pytest.mark.parametrize(("terminal", "may_prompt"), [(True, True), (True, False), (False, True)])
def test_only_a_program_that_may_prompt_keeps_the_terminal(monkeypatch, terminal, may_prompt):
    monkeypatch.setattr(os, "isatty", lambda _: terminal)
    command = [sys.executable, "-S", "-c", "import os; print(os.getsid(0))"]
    session = int(run_program(command, env={}, timeout_s=30, may_prompt=may_prompt).stdout)
    assert (session == os.getsid(0)) == (terminal and may_prompt)


class Drip(socketserver.BaseRequestHandler):
    """Confirms an AWS account, and answers all else with a byte at a time, for ever."""

    def handle(self):
        with suppress(OSError):
            if b"/sts/" in self.request.recv(65536):
                account = b"<Account>123456789012</Account>"
                body = b"<R><GetCallerIdentityResult>%s</GetCallerIdentityResult></R>" % account
                self.request.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
                while self.request.recv(65536):
                    pass
                return
            self.request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
            while True:
                self.request.sendall(b" ")
                time.sleep(0.05)


@pytest.fixture
def dripping():
    with listening(Drip) as port:
        yield f"http://127.0.0.1:{port}"


class Stuck:
    """A checkout whose Kustomize hangs in a child of its own, which holds a lock for as long as it lives."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("kustomize", "plugin", "login"):
            script = f"#!/bin/sh\nflock {folder}/{name}.lock sh -c 'touch {folder}/{name}.ran; sleep 100'\n"
            write(folder, {f"bin/{name}": script})
            (folder / "bin" / name).chmod(0o755)
        write(
            folder, {"shop/kustomization.yaml": "resources: [a.json]", "shop/a.json": DUMP, "tmp/.keep": ""}
        )

    def collect(self, *arguments, **variables):
        env = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        env |= {"PATH": f"{self.folder}/bin:{env['PATH']}", "TMPDIR": str(self.folder / "tmp"), **variables}
        command, pipe = [sys.executable, "-m", "trueup", "collect", *arguments], subprocess.PIPE
        pipes = {"stdin": pipe, "stdout": pipe, "stderr": pipe}
        return subprocess.Popen(command, cwd=self.folder, env=env, process_group=0, **pipes)

    def assert_nothing_is_left(self, *programs):
        assert [path.name for path in (self.folder / "tmp").iterdir()] == [".keep"]
        for name in programs:
            assert (self.folder / f"{name}.ran").exists()
            with (self.folder / f"{name}.lock").open() as lock:
                eventually(lambda: is_free(lock))


def is_free(lock):
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def eventually(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def test_nothing_that_hangs_outlives_the_command(tmp_path, dripping):
    stuck = Stuck(tmp_path)
    plugin = {"exec": {"command": str(tmp_path / "bin/plugin")}}
    config = f"""
        repos = "shop"
        service.api.health.drip = "{dripping}"
        [env]
        whole = {{ dump = "shop/a.json", deadline = "1m" }}
        login.aws = {{ account = "210987654321", regions = "eu-west-1", profile = "slow" }}
        pipe.dump = "-"
        plugin.kubeconfig = "plugin.json"
        drip.kubeconfig = "drip.json"
        drip.prometheus = {{ url = "{dripping}", deadline = "0.5s" }}
        drip.aws = {{ account = "123456789012", regions = "eu-west-1" }}
    """
    files = {
        "aws-config": f"[profile slow]\ncredential_process = {tmp_path}/bin/login",
        "trueup.toml": f'deadline = "8s"{config}',
        "drip.json": json.dumps(kubeconfig_of({"server": dripping}, {"token": "a"})),
        "plugin.json": json.dumps(kubeconfig_of({"server": dripping}, plugin)),
    }
    write(tmp_path, files)
    aws = {"AWS_ENDPOINT_URL": dripping, "AWS_EC2_METADATA_DISABLED": "true"}
    aws |= {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
    aws |= {"AWS_CONFIG_FILE": "aws-config", "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
    with stuck.collect("--format=json", "--timeout=100", **aws) as command:
        try:
            assert command.wait(60) == 3, command.stderr.read()
        finally:
            command.kill()
        sources = json.load(command.stdout)["sources"]
    in_time = {(one["kind"], one["env"]) for one in sources if OVERDUE not in one["detail"]}
    assert (len(sources), in_time - {("code", None)}) == (10, {("cluster", "whole")})
    stuck.assert_nothing_is_left("kustomize", "plugin", "login")


@pytest.mark.parametrize(("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)])
def test_sigterm_and_ctrl_c_leave_no_process_folder_or_snapshot(tmp_path, send, number):
    stuck = Stuck(tmp_path)
    with stuck.collect("shop") as command:
        try:
            eventually((tmp_path / "kustomize.ran").exists)
            send(command.pid, number)
            assert command.wait(30) == 128 + number
        finally:
            command.kill()
        assert b"Traceback" not in command.stderr.read()
    stuck.assert_nothing_is_left("kustomize")
    assert list(Path(tmp_path, ".trueup").rglob("*.duckdb")) == []


def test_a_killed_command_takes_its_sources_and_their_programs_along(tmp_path):
    with Stuck(tmp_path).collect("shop") as command:
        try:
            eventually((tmp_path / "kustomize.ran").exists)
        finally:
            command.kill()
        # Every source's process holds standard error open.
        assert b"Traceback" not in command.communicate(timeout=30)[1]
    with (tmp_path / "kustomize.lock").open() as lock:
        eventually(lambda: is_free(lock))
