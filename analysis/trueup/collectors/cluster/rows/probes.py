"""A container's probes, as the kubelet will run them."""

import json
import re
from dataclasses import dataclass
from typing import Any, get_args

from trueup.collectors.cluster.rows.objects import KubeObject, MalformedObject, dig
from trueup.redact import digest
from trueup.tables.workloads import ProbeType

PROBE_TYPES: tuple[ProbeType, ...] = get_args(ProbeType)
HANDLER_FIELDS = ("httpGet", "tcpSocket", "grpc", "exec")
TIMING_DEFAULTS = {
    "initialDelaySeconds": 0,
    "periodSeconds": 10,
    "timeoutSeconds": 1,
    "failureThreshold": 3,
    "successThreshold": 1,
}
_PROGRAM = re.compile(r"[\w./+-]+(?=\s|$)")
_INT32_MAX = 2**31 - 1


@dataclass(frozen=True, slots=True)
class ProbeValues:
    handler: str | None
    initial_delay_s: int
    period_s: int
    timeout_s: int
    failure_threshold: int
    success_threshold: int


def read_probes(container: KubeObject) -> dict[ProbeType, ProbeValues]:
    return {
        probe_type: ProbeValues(_handler(probe), *(timing(probe, field) for field in TIMING_DEFAULTS))
        for probe_type in PROBE_TYPES
        if isinstance(probe := container.get(f"{probe_type}Probe"), dict) and probe
    }


def timing(probe: KubeObject, field: str) -> int:
    """The value in force: the API server stores an explicit 0 as the default."""
    value = probe.get(field)
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,10}", value):
        value = int(value)
    if not value:
        return TIMING_DEFAULTS[field]
    if type(value) not in (int, float) or not 0 < value <= _INT32_MAX or value != int(value):
        raise MalformedObject(f"a probe's {field} is not a whole number of 0 or more")
    return int(value)


def _handler(probe: KubeObject) -> str | None:
    """Describe what a probe asks. Queries, headers and arguments may be secret, so they become a digest."""
    if isinstance(http := probe.get("httpGet"), dict):
        path, _, query = str(http.get("path") or "/").partition("?")
        scheme = str(http.get("scheme") or "HTTP").lower()
        address = f"{scheme}://{http.get('host') or ''}:{_port(http)}/{path.removeprefix('/')}"
        return f"GET {address}{_hidden(query, http.get('httpHeaders') or '')}"
    if isinstance(tcp := probe.get("tcpSocket"), dict):
        return f"tcp {tcp.get('host') or ''}:{_port(tcp)}"
    if isinstance(grpc := probe.get("grpc"), dict):
        return f"grpc :{_port(grpc)} {grpc.get('service') or ''}".rstrip()
    if isinstance(command := dig(probe, "exec", "command"), list) and command:
        first, *arguments = (str(word) for word in command)
        program = match[0] if (match := _PROGRAM.match(first)) else ""
        return f"exec {program}{_hidden(first.removeprefix(program), arguments)}"
    return None


def _port(handler: KubeObject) -> str:
    """Some converters write 8080 as 8080.0."""
    return str(handler.get("port")).removesuffix(".0")


def _hidden(*parts: Any) -> str:
    return f" #{digest('probe', json.dumps(parts, sort_keys=True))}" if any(parts) else ""
