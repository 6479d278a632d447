"""Turn the options that name sources into the settings that a config would give."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from trueup.config.prometheus import PrometheusSettings
from trueup.config.section import explain_invalid
from trueup.config.selection import SourceFlags
from trueup.errors import UsageError
from trueup.store.folder import parse_time
from trueup.units import parse_duration


def source_flags(given: Mapping[str, Any]) -> SourceFlags:
    # An unset shell variable must not quietly turn into a scan without that source.
    for name in ("env", "context", "prometheus", "ruler", "alertmanager", "against", "since"):
        if given.get(name) == "":
            raise UsageError(f"--{name} is empty", "Give it a value, or leave it out.")
    namespaces = [name.strip() for names in given["namespaces"] or () for name in names.split(",")]
    dumps = tuple(given["dumps"] or ())
    if "" in (*namespaces, *dumps):
        raise UsageError("-n or --dump is empty", "Give it a value, or leave it out.")
    return SourceFlags(
        repos=tuple(map(Path, given["repos"] or ())),
        env=given["env"],
        cluster=bool(given["cluster"] or given["context"]),
        context=given["context"],
        kubeconfig=Path(given["kubeconfig"]) if given["kubeconfig"] else None,
        namespaces=tuple(namespaces),
        dumps=dumps,
        captured_at=parse_time(given["captured_at"]) if given["captured_at"] else None,
        whole=given["whole"],
        prometheus=_prometheus_settings(given),
        ruler=_server("--ruler", given["ruler"]),
        alertmanager=_server("--alertmanager", given["alertmanager"]),
        repos_only=given["repos_only"],
        against=given.get("against"),
        history=given.get("history"),
        ask_remote=bool(given.get("ask_remote")),
        since=parse_time(given["since"]) if given.get("since") else None,
        timeout_s=given["timeout"],
        deadline_s=given.get("deadline"),
        watch_s=_watch_s(given.get("watch")),
    )


def _watch_s(written: str | None) -> float:
    if written is None:
        return 0
    with suppress(ValueError):
        if seconds := parse_duration(written).total_seconds():
            return seconds
    raise UsageError(f"--watch {written} is not a duration", "Write it like 90s, 10m or 1h.")


def _prometheus_settings(given: Mapping[str, Any]) -> PrometheusSettings | None:
    companions = [given["token_env"], given["tenant"], given["authority"], *(given["scope"] or ())]
    if not given["prometheus"]:
        if given["ruler"]:
            raise UsageError("--ruler needs --prometheus", "Name the server that it queries, too.")
        if any(value is not None for value in companions):
            raise UsageError("the --prometheus-* options need --prometheus", "Add it, or use the config.")
        return None
    if "" in companions:
        raise UsageError("a --prometheus-* option is empty", "Give it a value, or leave it out.")
    pairs = [pair.partition("=") for pair in given["scope"] or ()]
    scope = {label.strip(): value.strip('"') for label, _, value in pairs}
    if len(scope) < len(pairs) or any(not v or v[0] == "~" or k.endswith("!") for k, v in scope.items()):
        raise UsageError("--prometheus-scope takes one exact value a label", "Write it like cluster=prod.")
    table = {
        "bearer": given["token_env"] and {"env": given["token_env"]},
        "tenant": given["tenant"],
        "ca": given["authority"],
        "scope": scope,
    }
    return _server("--prometheus", given["prometheus"], **table)


def _server(flag: str, url: str | None, **table: Any) -> PrometheusSettings | None:
    try:
        return PrometheusSettings.model_validate({"url": url, **table}) if url else None
    except ValidationError as error:
        raise UsageError(f"{flag}: {explain_invalid(error)}", "See `trueup scan --help`.") from None
