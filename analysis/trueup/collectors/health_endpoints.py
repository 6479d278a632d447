"""Read a health endpoint's JSON, keeping only the names and statuses of its components."""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import requests
import urllib3

from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import HealthSpec
from trueup.errors import SourceError
from trueup.tables.readiness import HealthReport

MAX_BYTES = 2**20
_REMEDY = "Set `health` to the readiness endpoint's URL, or to a file with its JSON."
_HOLDERS = ("components", "details", "checks", "entries", "dependencies", "services", "info", "error")
_STATUSES = dict.fromkeys(
    ("up", "ok", "pass", "healthy", "ready", "connected", "true"), "up"
) | dict.fromkeys(
    ("down", "error", "fail", "failed", "unhealthy", "out_of_service", "disconnected", "false"), "down"
)


def collect_health(spec: HealthSpec, out: Harvest) -> None:
    data, served = _fetch(spec) if "://" in spec.address else (_read(spec.address), None)
    if len(data) > MAX_BYTES:
        raise SourceError("the answer is over 1 MiB", _REMEDY)
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        raise SourceError("the answer is not JSON", _REMEDY) from None
    if not isinstance(document, dict):
        raise SourceError("the answer is not a JSON object", _REMEDY)
    # The kubelet goes by the HTTP status alone.
    overall = served or _status(document)
    components = dict(_components(document))
    out.extend(
        HealthReport(env=spec.env, service=spec.service, component=name, status=status, overall=overall)
        for name, status in components.items()
    )
    out.summary = f"{overall}; components listed: {len(components)}"


def _read(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}", _REMEDY) from None


def _fetch(spec: HealthSpec) -> tuple[bytes, str]:
    deadline, data = time.monotonic() + spec.timeout_s, bytearray()
    try:
        with requests.get(spec.address, timeout=spec.timeout_s, allow_redirects=False, stream=True) as answer:
            if answer.status_code not in (200, 500, 503):
                raise SourceError(f"it answered HTTP {answer.status_code}; no redirect is followed", _REMEDY)
            while len(data) <= MAX_BYTES and (chunk := answer.raw.read1(2**16, decode_content=True)):
                data += chunk
                if time.monotonic() > deadline:
                    raise SourceError(f"it did not finish within {spec.timeout_s:g} s", _REMEDY)
            return bytes(data), "up" if answer.ok else "down"
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        # The error's own text repeats the URL, which may hold a token.
        raise SourceError(f"it could not be reached ({type(error).__name__})", _REMEDY) from None


def _components(document: dict[str, Any]) -> Iterator[tuple[str, str]]:
    holders = [document[key] for key in _HOLDERS if isinstance(document.get(key), dict | list)]
    flat = {key: value for key, value in document.items() if key != "status" and _status(value) != "other"}
    for holder in holders or [flat]:
        if isinstance(holder, list):
            holder = {str(one.get("name", "")): one for one in holder if isinstance(one, dict)}
        for name, value in holder.items():
            if re.fullmatch(r"[\w .-]{1,80}", name):
                yield name, _status(value)


def _status(value: Any) -> str:
    word = value.get("status") if isinstance(value, dict) else value
    return _STATUSES.get(str(word).lower(), "other") if isinstance(word, str | bool) else "other"
