"""A cluster that runs its pods: the control plane, its controllers, containerd and a kubelet."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.lab.cluster import Cluster
from tests.lab.node_image import IMAGE, image_archive
from tests.lab.node_sandbox import ROOT_ID, SYSTEM_PATH, Sandbox, stop
from tests.lab.programs import program
from tests.lab.servers import START_TIMEOUT_S, local_session

NAME = "node-1"
# The kubelet refuses a loopback address as its own. This one exists only in the sandbox.
ADDRESS = "10.250.0.1"
CONTROLLERS = "deployment,replicaset,statefulset,daemonset,garbagecollector,namespace"
DUMPED = "deploy,sts,ds,rs,controllerrevisions,pods,events"
POD_NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}],
}
CONTAINERD = """
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{image}"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
containerd.snapshotter = "native"
cni.bin_dir = "{programs}"
cni.conf_dir = "{folder}/cni"
"""
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "address": ADDRESS,
    "readOnlyPort": 10255,
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    # The sandbox cannot change the machine's cgroups, so resource limits are not enforced.
    "featureGates": {"KubeletInUserNamespace": True},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "failSwapOn": False,
    "makeIPTablesUtilChains": False,
    # A full disk on the machine must not evict pods or delete the images.
    "localStorageCapacityIsolation": False,
    "evictionHard": {"memory.available": "1Mi"},
    "imageGCHighThresholdPercent": 100,
    "clusterDNS": ["127.0.0.1"],
    "resolvConf": "",
    "volumePluginDir": "/var/lib/kubelet/volume-plugins",
}


class Node:
    """Use it in a `with` block. `kubeconfig` works only within `inside()`, which the methods here enter."""

    def __enter__(self):
        with ExitStack() as self._cleanup:
            self._sandbox = self._cleanup.enter_context(Sandbox())
            # Installing needs the machine's network, so it comes before any `inside()`.
            self._programs = program("kubelet").parent
            program("kubectl")
            # Not pytest's folder, which only its owner can enter.
            self.folder = Path(tempfile.mkdtemp(prefix="trueup-node-"))
            self._cleanup.callback(shutil.rmtree, self.folder)
            os.chown(self.folder, ROOT_ID, ROOT_ID)
            self._start_network()
            self._start_containerd()
            self._start_control_plane()
            self._register()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_error):
        self._cleanup.close()

    def _start_network(self):
        self.run("busybox", "hostname", NAME)
        self.run("busybox", "ip", "link", "set", "lo", "up")
        self.run("busybox", "ip", "address", "add", f"{ADDRESS}/32", "dev", "lo")

    def _start_containerd(self):
        (self.folder / "cni").mkdir()
        (self.folder / "cni" / "pods.conflist").write_text(json.dumps(POD_NETWORK))
        config, images = self.folder / "containerd.toml", self.folder / "images.tar"
        config.write_text(CONTAINERD.format(image=IMAGE, programs=self._programs, folder=self.folder))
        images.write_bytes(image_archive(program("busybox")))
        self.start("containerd", "--config", config)
        self._wait_for_log("containerd", "containerd successfully booted")
        self.run("ctr", "--namespace=k8s.io", "images", "import", "--snapshotter=native", images)

    def _start_control_plane(self):
        with self.inside():
            self._cluster = self._cleanup.enter_context(Cluster(self.folder))
        self.kubeconfig = self._cluster.kubeconfig
        common = ("--kubeconfig", self.kubeconfig, "--secure-port=0", "--leader-elect=false")
        self.start(program("kube-scheduler"), *common, sandboxed=False)
        self.start(program("kube-controller-manager"), *common, "--controllers", CONTROLLERS, sandboxed=False)

    def _register(self):
        (self.folder / "kubelet.json").write_text(json.dumps(KUBELET))
        self._start_kubelet()
        self._wait_for_log("kubelet", "Successfully registered node")
        self.kubectl("wait", f"node/{NAME}", "--for=condition=Ready")
        # No node controller runs to lift this.
        self.kubectl("taint", "node", NAME, "node.kubernetes.io/not-ready-")

    def _start_kubelet(self):
        files = ("--config", self.folder / "kubelet.json", "--kubeconfig", self.kubeconfig)
        self._kubelet = self.start("kubelet", *files, "--node-ip", ADDRESS)

    def _wait_for_log(self, name, text):
        log = self.folder / f"{name}.log"
        try:
            self.wait_until(lambda: text in log.read_text(errors="replace"))
        except TimeoutError:
            tail = "\n".join(log.read_text(errors="replace").splitlines()[-8:])
            raise RuntimeError(f"{name} did not become ready:\n{tail}") from None

    @contextmanager
    def inside(self):
        """Within the block, this thread and whatever it starts reach the node, and nothing else."""
        with self._sandbox.network():
            yield self

    def _environment(self, variables=None):
        return {"PATH": f"{self._programs}:{SYSTEM_PATH}", "HOME": str(self.folder), **(variables or {})}

    def run(self, *command):
        """Run a command as the sandbox's root, and return what it prints."""
        command = self._sandbox.command(*command)
        done = subprocess.run(command, env=self._environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *command, name=None, env=None, sandboxed=True):
        """Start a server that ends with the node and logs to `folder/NAME.log`.

        One that is not `sandboxed` shares only the network, and so can read the files the tests can.
        """
        path = self.folder / f"{name or Path(command[0]).name}.log"
        command = self._sandbox.command(*command) if sandboxed else command
        with path.open("ab") as log:
            return self._spawn(command, env=self._environment(env), stdout=log, stderr=log)

    def start_trueup(self, *arguments, env=None, **options):
        """Start trueup on this cluster. Returns a Popen with text pipes, which ends with the node."""
        variables = {**os.environ, "KUBECONFIG": str(self.kubeconfig), "NO_PROXY": "127.0.0.1", **(env or {})}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return self._spawn([sys.executable, "-m", "trueup", *arguments], env=variables, **pipes | options)

    def _spawn(self, command, **options):
        with self.inside():
            process = subprocess.Popen(list(map(str, command)), **{"stdin": subprocess.DEVNULL} | options)
        self._cleanup.enter_context(process)
        self._cleanup.callback(stop, process)
        return process

    def kubectl(self, *arguments, stdin=None):
        with self.inside():
            return self._cluster.kubectl(*arguments, stdin=stdin)

    def apply(self, *objects):
        with self.inside():
            return self._cluster.apply(*objects)

    def new_namespace(self):
        with self.inside():
            return self._cluster.new_namespace()

    def pods(self, namespace=None, app=None):
        path = f"/api/v1/namespaces/{namespace}/pods" if namespace else "/api/v1/pods"
        with self.inside():
            return self._cluster.request("GET", path, params={"labelSelector": app and f"app={app}"})["items"]

    def dump(self, namespace):
        return self.kubectl("get", DUMPED, "--namespace", namespace, "-o", "json", "--show-managed-fields")

    def wait_until(self, predicate, timeout=START_TIMEOUT_S):
        """Return the first true result of `predicate()`."""
        deadline = time.monotonic() + timeout
        while not (result := predicate()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{predicate} was still false after {timeout} s")
            time.sleep(0.5)
        return result

    def restart_kubelet(self):
        """Containers keep running. Returns once the ready pods that never restarted have passed again."""
        ready = {pod["metadata"]["uid"] for pod in self.pods() if is_ready(pod)}
        stop(self._kubelet)
        self._start_kubelet()

        def recovered():
            # Until the new kubelet has written a pod's status, the API still shows the old one's.
            if (passes := self._readiness_passes()) is None:
                return False
            pods = [pod for pod in self.pods() if pod["metadata"]["uid"] in ready and _is_steady(pod)]
            return all(is_ready(pod) and _has_passed(pod, passes) for pod in pods)

        self.wait_until(recovered)
        # A pod without a readiness probe leaves no count to wait for, and statuses are written in turn.
        time.sleep(3)
        self.wait_until(recovered)

    def _readiness_passes(self):
        """The running kubelet's count for each pod uid and container, or None while it does not answer."""
        url = f"http://{ADDRESS}:{KUBELET['readOnlyPort']}/metrics/probes"
        try:
            with self.inside(), local_session() as session:
                metrics = session.get(url, timeout=5).text
        except OSError:
            return None
        passes = {}
        for text, count in re.findall(r"^prober_probe_total\{(.*)\} (\S+)$", metrics, re.MULTILINE):
            labels = dict(re.findall(r'(\w+)="([^"]*)"', text))
            if (labels["probe_type"], labels["result"]) == ("Readiness", "successful"):
                passes[labels["pod_uid"], labels["container"]] = float(count)
        return passes


def is_ready(pod):
    conditions = pod["status"].get("conditions", [])
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def _is_steady(pod):
    statuses = pod["status"].get("containerStatuses", [])
    running = all("running" in status["state"] and not status["restartCount"] for status in statuses)
    return running and "deletionTimestamp" not in pod["metadata"]


def _has_passed(pod, passes):
    return all(
        passes.get((pod["metadata"]["uid"], container["name"]), 0) >= probe["successThreshold"]
        for container in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]
        if (probe := container.get("readinessProbe"))
    )
