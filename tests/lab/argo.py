"""Argo CD's controller and repository server, with an API server, in a network of their own."""

import os
import secrets
import subprocess
import time
from contextlib import ExitStack, suppress

from tests.lab.cluster import Cluster
from tests.lab.node_sandbox import Sandbox, stop
from tests.lab.programs import program

REDIS, REPOSITORY_SERVER = "127.0.0.1:6379", "127.0.0.1:8081"
SYNC_TIMEOUT_S = 180


class ArgoCd:
    """Within its `with` block, this thread reaches it and nothing else. It reads `file://` repositories."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        # Installing needs the machine's network.
        argocd, redis, _ = map(program, ("argocd", "redis-server", "kubectl"))
        with ExitStack() as self._cleanup:
            # Its controller serves metrics on every address.
            sandbox = self._cleanup.enter_context(Sandbox())
            subprocess.run(sandbox.command(program("busybox"), "ip", "link", "set", "lo", "up"), check=True)
            self._cleanup.enter_context(sandbox.network())
            self.cluster = self._cleanup.enter_context(Cluster(self.folder))
            self._install()
            self._start("redis", redis, "--bind", "127.0.0.1", "--save", "")
            self._start(
                "argocd-repo-server", argocd, "--address", "127.0.0.1", "--disable-tls", "--redis", REDIS
            )
            servers = ("--redis", REDIS, "--repo-server", REPOSITORY_SERVER, "--repo-server-plaintext")
            self._start("argocd-application-controller", argocd, "-n", "argocd", *servers)
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_error):
        self._cleanup.close()

    def _install(self):
        def own(kind, name, **fields):
            metadata = {
                "name": name,
                "namespace": "argocd",
                "labels": {"app.kubernetes.io/part-of": "argocd"},
            }
            return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}

        self.cluster.define("argoproj.io/v1alpha1", "Application", "AppProject")
        anywhere = {"sourceRepos": ["*"], "destinations": [{"namespace": "*", "server": "*"}]}
        anywhere["clusterResourceWhitelist"] = [{"group": "*", "kind": "*"}]
        self.cluster.apply(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "argocd"}},
            own("ConfigMap", "argocd-cm"),
            own("Secret", "argocd-secret", stringData={"server.secretkey": secrets.token_hex(16)}),
            own("AppProject", "default", apiVersion="argoproj.io/v1alpha1", spec=anywhere),
        )

    def _start(self, name, *command):
        env = {
            "PATH": os.environ["PATH"],
            **dict.fromkeys(("HOME", "TMPDIR", "ARGOCD_PLUGINSOCKFILEPATH"), self.folder),
            "KUBECONFIG": self.cluster.kubeconfig,
            # The command-line program holds the servers too.
            "ARGOCD_BINARY_NAME": name,
            "ARGOCD_FAKE_IN_CLUSTER": "true",
            "ARGOCD_GPG_ENABLED": "false",
        }
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
        self._cleanup.callback(stop, process)

    def wait_until(self, predicate):
        """`predicate` is given the Applications by name."""
        deadline = time.monotonic() + SYNC_TIMEOUT_S
        while True:
            items = self.cluster.request("GET", "/apis/argoproj.io/v1alpha1/applications")["items"]
            with suppress(KeyError):
                if predicate({app["metadata"]["name"]: app for app in items}):
                    return
            states = [(app["metadata"]["name"], app.get("status", {}).get("conditions")) for app in items]
            assert time.monotonic() < deadline, states
            time.sleep(0.5)
