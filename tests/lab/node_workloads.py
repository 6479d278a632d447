"""Workloads for the node, each with what is true of it by construction.

Times count from the container's start. Everything has happened about `SETTLED_S` after they are applied.
"""

from dataclasses import dataclass, field

from tests.lab.node_image import IMAGE

SETTLED_S = 60
GRACE_S = 2
TIGHT_SHARE = 0.8
# What a container prints as it starts, and as its `boot_s` and `ready_s` come.
STARTED, SERVING, READY = "started", "serving", "ready"


def every(period, threshold=3, delay=0, successes=1):
    return {
        "periodSeconds": period,
        "failureThreshold": threshold,
        "initialDelaySeconds": delay,
        "successThreshold": successes,
    }


@dataclass(frozen=True)
class Container:
    # When /live, which startup and liveness probes ask, can first succeed. None if it never can.
    boot_s: int | None
    name: str = "app"
    startup: dict | None = None
    liveness: dict | None = None
    readiness: dict | None = field(default_factory=lambda: every(2))
    # How long after /live the readiness probe's /ready follows.
    warm_s: int = 0
    # "startup" or "liveness", and "during_start" or "after_start".
    killed_by: str | None = None
    killed_when: str | None = None
    # Of each run that ends, whether killed or not.
    exit_code: int | None = None
    # Shell commands for after the boot, or instead of it.
    then: str = "sleep 999999"
    sidecar: bool = False
    port: int = 8080
    spec: dict = field(default_factory=dict)

    @property
    def ready_s(self):
        return None if self.boot_s is None else self.boot_s + self.warm_s

    @property
    def guard(self):
        """The probe that can kill a start."""
        return "startup" if self.startup else "liveness" if self.liveness else None

    @property
    def earliest_kill_s(self):
        if not (probe := self.startup or self.liveness):
            return None
        return probe["initialDelaySeconds"] + (probe["failureThreshold"] - 1) * probe["periodSeconds"]

    @property
    def tight(self):
        """Whether the boot takes more than 80% of the earliest kill, as one that is killed does."""
        return bool(self.guard and self.boot_s and self.boot_s > TIGHT_SHARE * self.earliest_kill_s)

    def script(self):
        steps = [f"echo {STARTED}"]
        if self.boot_s is not None:
            warm = [f"sleep {self.warm_s}"] if self.warm_s else []
            steps += [f"sleep {self.boot_s}", "touch live" if warm else "touch live ready"]
            steps += [f"httpd -p {self.port}", f"echo {SERVING}", *warm, "touch ready", f"echo {READY}"]
        on_term = "" if self.killed_by and self.exit_code == 137 else "exit 0"
        # A shell runs its trap during `wait`, but not during a command in the foreground.
        return f"trap '{on_term}' TERM; cd /www; ({'; '.join([*steps, self.then])}) & wait $!"

    def manifest(self, image):
        paths = {"startup": "/live", "liveness": "/live", "readiness": "/ready"}
        probes = {
            f"{kind}Probe": {"httpGet": {"path": path, "port": self.port}, **timing}
            for kind, path in paths.items()
            if (timing := getattr(self, kind))
        }
        return {
            "name": self.name,
            "image": image,
            "imagePullPolicy": "Never",
            "command": ["sh", "-c", self.script()],
            **({"restartPolicy": "Always"} if self.sidecar else {}),
            **probes,
            **self.spec,
        }


class Workload:
    """`failure` is why its rollout never completes, or None. `spec` and `pod` add to those specs."""

    def __init__(self, name, *containers, kind="Deployment", failure=None, spec=None, pod=None):
        self.name, self.kind, self.failure = name, kind, failure
        self.containers = {container.name: container for container in containers}
        self._spec, self._pod = spec or {}, pod or {}

    def __repr__(self):
        return f"{self.kind}/{self.name}"

    def manifest(self, namespace, image=IMAGE):
        pod = {"terminationGracePeriodSeconds": GRACE_S, **self._pod}
        for container in self.containers.values():
            group = "initContainers" if container.sidecar else "containers"
            pod.setdefault(group, []).append(container.manifest(image))
        labels = {"app": self.name}
        return {
            "apiVersion": "apps/v1",
            "kind": self.kind,
            "metadata": {"name": self.name, "namespace": namespace},
            "spec": {
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
                **self._spec,
            },
        }


def _by_name(*workloads):
    return {workload.name: workload for workload in workloads}


ROOMY = every(2, 21)  # kills at 40 s
SNUG = every(2, 16)  # 30 s
SHORT = every(2, 5)  # 8 s
BY_STARTUP = {"killed_by": "startup", "killed_when": "during_start"}
HANGS = {"killed_by": "liveness", "killed_when": "after_start", "then": "sleep 15; rm live; sleep 999999"}

WORKLOADS = _by_name(
    # Starts that succeed.
    Workload("steady", Container(12, startup=every(2, 600)), spec={"replicas": 3}),
    Workload(
        "blip", Container(4, startup=SNUG, then="sleep 26; rm ready; sleep 12; touch ready; sleep 999999")
    ),
    Workload("warming", Container(4, startup=SNUG, warm_s=34)),
    Workload("slowtick", Container(3, liveness=every(20, 2), readiness=every(20))),
    Workload("padded", Container(3, liveness=every(2, delay=25), readiness=every(2, delay=25))),
    Workload(
        "twin",
        Container(3, startup=every(2, 11)),
        Container(24, name="slow", startup=ROOMY, port=8081),
    ),
    Workload(
        "native",
        Container(14, name="proxy", startup=ROOMY, sidecar=True, port=8081),
        Container(4, startup=every(2, 9)),
    ),
    Workload("three-passes", Container(4, liveness=every(2, 9), readiness=every(5, successes=3))),
    Workload(
        "post-start",
        Container(
            3,
            startup=every(2, 9),
            spec={"lifecycle": {"postStart": {"exec": {"command": ["sleep", "15"]}}}},
        ),
    ),
    Workload("liveness-fine", Container(5, liveness=SNUG)),
    Workload("liveness-tight", Container(26, liveness=SNUG)),
    Workload("startup-tight", Container(26, startup=SNUG, liveness=every(5))),
    Workload("no-readiness", Container(10, liveness=SNUG, readiness=None)),
    Workload("stateful", Container(6, startup=ROOMY), kind="StatefulSet", spec={"replicas": 2}),
    Workload("daemon", Container(6, startup=ROOMY), kind="DaemonSet"),
    # Starts that a probe kills.
    Workload("killed-clean", Container(40, startup=SHORT, exit_code=0, **BY_STARTUP), failure="probe_kill"),
    Workload("killed-hard", Container(40, startup=SHORT, exit_code=137, **BY_STARTUP), failure="probe_kill"),
    Workload(
        "killed-by-liveness",
        Container(40, liveness=SHORT, exit_code=0, killed_by="liveness", killed_when="during_start"),
        failure="probe_kill",
    ),
    # Good starts that end badly. Their rollouts complete first.
    Workload("hangs-later", Container(2, startup=every(2, 8), liveness=every(2), exit_code=137, **HANGS)),
    Workload("hangs-unguarded", Container(2, liveness=SHORT, exit_code=137, **HANGS)),
    # It ends with a kill's exit code, and later than its probe could have killed it.
    Workload("crash-like-kill", Container(2, liveness=SHORT, exit_code=137, then="sleep 15; exit 137")),
    # Rollouts that fail for other reasons.
    Workload(
        "crash-loop",
        Container(None, startup=ROOMY, liveness=every(2), exit_code=1, then="sleep 2; exit 1"),
        failure="crash",
    ),
    # The kubelet keeps counting a probe's failures across crashes, so a lower threshold ends in a kill.
    Workload(
        "crash-while-probed",
        Container(None, startup=every(2, 600), exit_code=143, then="sleep 12; exit 143"),
        failure="crash",
    ),
    Workload("image-absent", Container(None, spec={"image": "localhost/absent:1"}), failure="image"),
    Workload(
        "pull-fails",
        Container(None, spec={"image": "localhost/absent:1", "imagePullPolicy": "IfNotPresent"}),
        failure="image",
    ),
    Workload(
        "config-absent",
        Container(None, spec={"envFrom": [{"configMapRef": {"name": "absent"}}]}),
        failure="config",
    ),
    Workload(
        "unschedulable", Container(None), pod={"nodeSelector": {"pool": "absent"}}, failure="unschedulable"
    ),
    Workload("past-deadline", Container(None), spec={"progressDeadlineSeconds": 20}, failure="deadline"),
)

# To be taken to the next image and back, which leaves revisions 2 and 3.
ROLLED_BACK = _by_name(
    *(
        Workload(f"undone-{kind.lower()}", Container(3, startup=SNUG), kind=kind)
        for kind in ("Deployment", "StatefulSet", "DaemonSet")
    )
)
