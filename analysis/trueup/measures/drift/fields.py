"""Compare a workload's declared fields with its live ones."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import takewhile

from trueup.redact.digests import KEY_VARIABLE, differ_only_by_key
from trueup.tables.drift import Autoscaler, ComparedValue, Outcome, WorkloadField

INIT_ORDER = "initContainers.order"
# The field that stands for an object itself, and the value of a field that only another guess has.
OBJECT, ABSENT = "object", "(absent)"
_FILLED_IN = re.compile(
    r"clusterIPs?|ipFamilies|healthCheckNodePort|sessionAffinityConfig\..*|loadBalancerClass|ingressClassName"
    r"|ports\[.*\]\.nodePort|behavior\..*|scaleTargetRef\.apiVersion|selector\[rollouts-pod-template-hash\]"
    r"|labels\[.*|annotations\[(?!nginx\.ingress\.|autoscaling\.keda\.sh/paused).*"
)
_ADDED_BY_AUTOPILOT = re.compile(
    r"securityContext\.(capabilities\.drop|seccompProfile\.type)|tolerations\[(kubernetes\.io|cloud\.google\.com)/.*"
)
_INJECTED = re.compile(
    r"(istio|istiod|linkerd|kuma|consul|vault-agent|dapr|daprd|opentelemetry-auto|datadog-(lib|init))(-|$)"
)
_MESH_VOLUME = re.compile(r"volumes\[((istio|istiod|linkerd)-.*|(workload|credential)-(socket|certs))\]")
_METADATA = re.compile(r"(?P<pod>.*\.)?(labels|annotations)\[(?P<key>.*)\]")
_CONTROLLERS_KEY = re.compile(
    r"([\w.-]+\.)?(kubectl\.kubernetes\.io|batch\.kubernetes\.io|istio\.io|linkerd\.io|argoproj\.io|fluxcd\.io"
    r"|helm\.sh|stakater\.com|cattle\.io|skaffold\.dev|tilt\.dev|k14s\.io|spinnaker\.io|kyverno\.io|keel\.sh"
    r"|gke\.io|openshift\.io|kuma\.io|pusher\.com|doppler\.com|aws\.amazon\.com)/.*"
    r"|app\.kubernetes\.io/(managed-by|instance)|kubernetes\.io/change-cause|controller-uid|job-name"
)
# Deployers overwrite these on the workload itself, to mark it as theirs.
_TRACKING_LABELS = ("labels[app.kubernetes.io/instance]", "labels[app.kubernetes.io/managed-by]")
_NAMED_ONLY = re.compile(r"(^|\.)(env\[|annotations\[|httpHeaders\[|command$|args$|[dD]ata\[)")
_HUB = re.compile(r"^((index\.|registry-1\.)?docker\.io/)?(library/)?")
_TAG = re.compile(r":[^:/]*$")
_TUNED = re.compile(
    r"resources\.(limits|requests)\..*|(\w+Probe\.)?\w+(Seconds|Threshold)|m(in|ax)Replica\w+"
)
_DESCRIBED = 12

Key = tuple[str | None, str]
Judgement = tuple[Outcome, str | None]


@dataclass(frozen=True, kw_only=True)
class Context:
    """The live workload, and what is known around it."""

    env: str
    namespace: str | None
    kind: str
    name: str
    autoscaler: Autoscaler | None = None
    autoscalers_read: bool = False
    # The Argo Rollout that has taken over its template.
    borrowed_by: str | None = None
    # Globs of the fields that something else owns, each with what that is.
    ignored: Mapping[str, str] = field(default_factory=dict)
    # Why no value of the declaration can be relied on.
    doubt: str | None = None
    # An input of its deployer that any field may depend on.
    guess: str | None = None
    # What rival declarations have instead, by `label`.
    disputed: Mapping[str, list[str]] = field(default_factory=dict)
    repo: str | None = None
    path: str | None = None
    line: int | None = None


def label(container: str | None, name: str) -> str:
    return f"{container} {name}" if container else name


def compare(
    declared: Iterable[WorkloadField], live: Iterable[WorkloadField], context: Context
) -> list[ComparedValue]:
    """One row for each field, differences first. Nothing where either side was not read."""
    ours = {(row.container, row.field): row for row in declared}
    theirs = {(row.container, row.field): row for row in live}
    if not ours or not theirs:
        return []
    rows = []
    unset = _set_at_deploy(ours, theirs)
    for key, either in (theirs | ours).items():
        holder = (either.container, either.part_of or "")
        if either.part_of and not (holder in ours and holder in theirs):
            continue
        if _is_part(either, unset) or (key not in ours and _added_by_machine(either, ours, theirs)):
            continue
        if either.value == ABSENT and key not in theirs:
            continue
        # Where any field may rest on a guess, so may one that git lacks.
        either = replace(
            either, generated=key in unset, doubt=either.doubt or (context.guess if key not in ours else None)
        )
        rows.append(_compared(either, ours.get(key), theirs.get(key), ours.get(holder), context))
    rows.sort(key=_telling)
    differences = [row for row in rows if row.outcome == "differs"]
    cause = cause_of(differences)
    for position, row in enumerate(rows):
        row.position, row.cause = position, cause if row.outcome == "differs" else None
    for row in differences:
        row.fault_key = _fault_key(row)
    return rows


def _set_at_deploy(ours: Mapping[Key, WorkloadField], theirs: Mapping[Key, WorkloadField]) -> set[Key]:
    unset = {key for key, row in ours.items() if row.generated}
    for (_, name), row in ours.items():
        # OpenShift's own trigger sets the image.
        if name.endswith("imageChangeParams.containerNames"):
            unset |= {(container, "image") for container in row.value.split()}
    # An older form of an autoscaler's metrics cannot be compared with the present one.
    return unset | ({(None, "metrics")} & {*ours, *theirs})


def _is_part(row: WorkloadField, wholes: set[Key]) -> bool:
    return any(
        row.container == container and row.field.startswith((f"{name}.", f"{name}["))
        for container, name in wholes
    )


def _fault_key(row: ComparedValue) -> str:
    """The field, with as much of its live value as no deploy or autoscaler changes in passing."""
    name, live = label(row.container, row.field), row.observed or "absent"
    if row.field == "image":
        return f"{name}={_TAG.sub('', _short_image(live).partition('@')[0])}"
    return f"{name}={live}" if _TUNED.fullmatch(row.field) or (name, live) == ("replicas", "0") else name


def cause_of(differences: list[ComparedValue]) -> str | None:
    """The same words from every check that sees these differences, whichever line they stand on."""
    if not differences:
        return None
    words = [
        f"{label(row.container, row.field)} is {row.declared or 'absent'} in git, "
        f"{row.observed or 'absent'} live"
        for row in differences[:_DESCRIBED]
    ]
    if more := len(differences[_DESCRIBED:]):
        words.append(f"and {more} more")
    return "; ".join(words) + (f" ({differences[0].path})" if differences[0].path else "")


def _telling(row: ComparedValue) -> tuple[object, ...]:
    return (
        row.outcome != "differs",
        row.container is None,
        # What git has can be pointed to.
        row.container is None and row.declared is None,
        row.field == "image",
        row.container or "",
        not row.field.endswith("failureThreshold"),
        row.field,
    )


def _compared(
    either: WorkloadField,
    ours: WorkloadField | None,
    theirs: WorkloadField | None,
    holder: WorkloadField | None,
    context: Context,
) -> ComparedValue:
    declared = ours.value if ours and ours.value != ABSENT else either.default_value
    observed = theirs.value if theirs else either.default_value
    outcome, note = _judge(either, declared, observed, context)
    if outcome in ("differs", "unknown") and _NAMED_ONLY.search(either.field):
        if declared is None:
            observed = "set"
        elif observed and either.field.endswith(("command", "args")):
            declared, observed = _without_shared_ends(declared, observed)
    place = next((row for row in (ours, holder) if row and row.path), context)
    return ComparedValue(
        env=context.env,
        namespace=context.namespace,
        kind=context.kind,
        name=context.name,
        container=either.container,
        field=either.field,
        declared=declared,
        observed=observed,
        outcome=outcome,
        note=note,
        repo=context.repo,
        path=place.path,
        line=place.line,
    )


def _judge(row: WorkloadField, declared: str | None, observed: str | None, context: Context) -> Judgement:
    name = label(row.container, row.field)
    for glob, owner in context.ignored.items():
        if _is_selected(row, glob):
            return "left out", f"{name} is left to {owner}"
    if row.generated and (row.field != "image" or _is_same_repository(declared or "", observed or "")):
        return "left out", f"{name} is set at deploy"
    if context.doubt:
        return "unknown", context.doubt
    if declared == observed or _equivalent(row.field, declared or "", observed or ""):
        return "same", None
    if differ_only_by_key(declared or "", observed or ""):
        remedy = f"Scan both sides together, or give every collector the same {KEY_VARIABLE}"
        return "unknown", f"the digests of {name} were made with different keys. {remedy}"
    if name == "replicas" and (judgement := _replicas(row, observed, context)):
        return judgement
    for rival in context.disputed.get(name, ()):
        rival = (row.default_value or rival) if rival == "absent" else rival
        if rival == (observed or "absent") or (row.field == "image" and rival in (observed or "")):
            return "unknown", f"the live {name} is that of another declaration"
    if row.doubt:
        return "unknown", f"{name} differs, but may depend on {row.doubt}"
    if row.placeholder or (row.field == "image" and _image_is_filled_in(declared or "", observed or "")):
        return "unknown", f"{name} is the placeholder {declared}"
    if observed and re.search(r"annotations\[checksum/.*secret", row.field) and declared:
        return "unknown", f"{name} sums up a Secret, which may be generated anew by each rendering"
    if context.kind == "Pod" and ":15020/app-health/" in (observed or ""):
        return "unknown", f"Istio rewrote {name}"
    return "differs", None


def _is_selected(row: WorkloadField, glob: str) -> bool:
    """Brackets are part of a field's name, and a field stands for all that is in it."""
    literal = glob.replace("[", "[[]")
    names = (row.field, label(row.container, row.field))
    return any(fnmatchcase(name, literal + end) for name in names for end in ("", ".*", "[[]*"))


def _is_same_repository(declared: str, observed: str) -> bool:
    """Of an image whose tag alone is set at deploy, the rest must still agree."""
    known, is_tag, _ = _short_image(declared).partition(":(")
    return not is_tag or "(" in known or _TAG.sub("", _short_image(observed).partition("@")[0]) == known


def _equivalent(name: str, declared: str, observed: str) -> bool:
    if name == INIT_ORDER:
        ours, theirs = declared.split(), observed.split()
        return [one for one in ours if one in theirs] == [one for one in theirs if one in ours]
    if name == "image":
        wanted, running = _short_image(declared), _short_image(observed)
        # A policy may pin the declared tag to its digest.
        pinned = "@" in wanted and wanted.partition("@")[2] == running.partition("@")[2]
        return pinned or wanted in (running, running.partition("@")[0])
    if name == "strategy.type":
        # As a DeploymentConfig spells it.
        return {declared, observed} == {"RollingUpdate", "Rolling"}
    return name in _TRACKING_LABELS and bool(observed)


def _short_image(image: str) -> str:
    return re.sub(r":latest(?=@|$)", "", _HUB.sub("", image))


def _image_is_filled_in(declared: str, observed: str) -> bool:
    """The path of a real image has no capitals. Skaffold and Tilt give a bare name its registry and tag."""
    if re.search(r"[${<]|^[^:]*[A-Z]|:[A-Z_]+$", declared):
        return True
    return bool(re.fullmatch("[^/:]+", declared)) and f"/{declared}:" in _short_image(observed)


def _replicas(row: WorkloadField, observed: str | None, context: Context) -> Judgement | None:
    if context.borrowed_by:
        return "left out", f"replicas is left to Rollout {context.borrowed_by}, which uses its template"
    scaler = context.autoscaler
    if scaler is None:
        if context.autoscalers_read:
            return None
        return "unknown", (
            f"it runs {observed} replicas, and HorizontalPodAutoscalers were not read, "
            "so one may own the count. Scan them, or dump them and add --whole"
        )
    # Scaling to zero by hand switches an autoscaler off.
    if observed == "0" and not scaler.scales_to_zero:
        return None
    note = f"HPA {scaler.name} ({scaler.min_replicas} to {scaler.max_replicas}) owns its {observed} replicas"
    if row.side == "declared":
        note += f", so `replicas: {row.value}` in git is redundant and each apply resets the count"
    return "same", note


def _added_by_machine(
    row: WorkloadField, ours: Mapping[Key, WorkloadField], theirs: Mapping[Key, WorkloadField]
) -> bool:
    """Whether a field that exists only live is the work of the API server, admission or a controller."""
    if (None, OBJECT) in ours:
        # A ConfigMap that git leaves empty is there for a controller to fill.
        is_filled = row.field.startswith("data[") and not any(name.startswith("data[") for _, name in ours)
        return is_filled or bool(_FILLED_IN.fullmatch(row.field))
    if (None, "annotations[autopilot.gke.io/resource-adjustment]") in theirs and _ADDED_BY_AUTOPILOT.match(
        row.field
    ):
        return True
    if row.workload_kind == "Pod":
        # Admission adds containers, variables, volumes, limits and much else to a Pod.
        return row.field not in ("command", "args") and not row.field.endswith("Probe")
    if row.field == "container":
        return bool(_INJECTED.match(row.container or ""))
    if row.field == "imagePullPolicy":
        # The default is chosen once, by the image of that day.
        images = [side.get((row.container, "image")) for side in (ours, theirs)]
        return row.value != "Always" or len({image.value for image in images if image}) > 1
    if metadata := _METADATA.fullmatch(row.field):
        key = metadata["key"]
        if metadata["pod"]:
            return bool(_CONTROLLERS_KEY.fullmatch(key))
        # Kubernetes asks tools to prefix their keys. A Job without labels is given its template's.
        inherited = (None, f"template.{row.field}") in theirs and row.workload_kind == "Job"
        return "/" in key or inherited
    if row.field.startswith("selector."):
        # A DeploymentConfig without one is given its template's labels.
        return row.workload_kind in ("Job", "DeploymentConfig")
    # Reloader restarts a workload by setting a variable.
    return row.field.startswith("env[STAKATER_") or bool(_MESH_VOLUME.fullmatch(row.field))


def _shared(ours: list[str], theirs: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))


def _without_shared_ends(declared: str, observed: str) -> tuple[str, str]:
    """Of two long command lines, the words that differ and one on each side."""
    lines = [declared.split(" "), observed.split(" ")]
    head = _shared(*lines)
    tail = _shared(*(words[head:][::-1] for words in lines))
    start, cut = max(head - 1, 0), max(tail - 1, 0)
    ours, theirs = (
        " ".join(["..."] * bool(start) + words[start : len(words) - cut] + ["..."] * bool(cut))
        for words in lines
    )
    return ours, theirs
