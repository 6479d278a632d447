"""Which indicators answer a path of Spring Boot's health endpoint."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trueup.measures.readiness.dependency_names import is_local, known_kind, labelled
from trueup.measures.services.spelling import plain

Record = Mapping[str, Any]
# Stands for a value that comes from a Secret or ConfigMap.
UNSEEN = "?"
_HEALTH = "managementendpointhealth"
_PROFILES = "springprofilesactive"
_KEPT = re.compile(
    rf"{_HEALTH}(?:group.+(?:include|exclude|additionalpath|showdetails|showcomponents)"
    r"|(?:group.+)?status(?:order|httpmapping.+))|managementhealth.+enabled"
    r"|managementendpointsweb(?:basepath|pathmappinghealth)|springprofiles(?:active|include|group.+)"
    r"|springautoconfigureexclude"
)
_PLACEHOLDER = re.compile(r"\$\{([^:{}]+)(?::([^{}]*))?\}")


@dataclass
class Answer:
    """What a handler depends on. With a `doubt`, it may depend on more."""

    gates: list[str] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    basis: str | None = None
    doubt: str | None = None
    place: Record | None = None


def health_key(name: str) -> str | None:
    """The one spelling of a property or variable that bears on health. No other is kept: it may be secret."""
    key = plain(name).rstrip("0123456789")
    return key if _KEPT.fullmatch(key) else None


def spring_answer(
    path: str, facts: Sequence[Record], overrides: Mapping[str, str], variables: Sequence[str]
) -> Answer | None:
    """None for a path that is not the health endpoint's."""

    def settings_with(profiles: set[str]) -> dict[str, Record]:
        rows = [row for row in facts if row["kind"] == "setting" and _is_active(row["profile"], profiles)]
        rows.sort(key=lambda row: (bool(row["profile"]), row["path"].endswith(".properties")))
        found = {row["key"]: {**row, "value": _filled(row["value"], variables)} for row in rows}
        return found | {key: {"value": value} for key, value in overrides.items()}

    base = settings_with(set())
    profiles = set(_listed(base, _PROFILES) + _listed(base, "springprofilesinclude")) or {"default"}
    profiles.update(*(_listed(base, f"springprofilesgroup{plain(name)}") for name in tuple(profiles)))
    answer = _answer(path, facts, settings_with(profiles))
    if answer and (UNSEEN in profiles or ("*" in variables and _PROFILES not in overrides)):
        for name in sorted({word for row in facts for word in re.findall(r"[\w-]+", row["profile"] or "")}):
            other = _answer(path, facts, settings_with({name}))
            if other and other.gates != answer.gates:
                doubt = (
                    f"the Spring profile `{name}` changes it, and the active profile is not in the manifest"
                )
                answer.gates, answer.doubt = [one for one in answer.gates if one in other.gates], doubt
    return answer


def _answer(path: str, facts: Sequence[Record], settings: dict[str, Record]) -> Answer | None:
    group = _group_at(path.rstrip("/"), settings)
    if group is None:
        return None
    prefix = f"{_HEALTH}group{plain(group)}"
    is_configured = bool(group) and any(key.startswith(prefix) for key in settings)
    basis = f"Spring's `{group}` health group" if group else "Spring's whole health endpoint"
    include, exclude = _listed(settings, f"{prefix}include"), _listed(settings, f"{prefix}exclude")
    if group and not is_configured:
        include = [f"{group}State" if group in ("liveness", "readiness") else group]
    indicators = {plain(row["key"]): row for row in facts if row["kind"] in ("indicator", "custom")}
    takes_all = not include or "*" in include
    names = [row["key"] for row in indicators.values()] if takes_all else include
    answer = Answer(basis=basis, place=settings.get(f"{prefix}include"))
    doubts = [row["value"] for row in facts if row["kind"] == "doubt" and row["key"] == "settings"]
    if UNSEEN in include + exclude or "springapplicationjson" in settings:
        doubts.append(f"{basis} is set by a variable whose value was not read")
    remapped = (f"{_HEALTH}statusorder", f"{_HEALTH}statushttpmappingdown", f"{prefix}status")
    if any(key.startswith(remapped) and row["value"] != "503" for key, row in settings.items()):
        doubts.append(f"{basis} has its own status order or HTTP mapping")
    if doubts:
        return Answer(basis=basis, doubt=doubts[0], place=answer.place)
    for name in (name.partition("/")[0] for name in names):
        row = indicators.get(plain(name))
        is_custom = bool(row and row["kind"] == "custom")
        enabled = _listed(settings, f"managementhealth{plain(name)}enabled") or (
            [] if is_custom else _listed(settings, "managementhealthdefaultsenabled")
        )
        if is_local(name) or plain(name) in map(plain, exclude) or "false" in map(str.lower, enabled):
            continue
        if UNSEEN in enabled or (takes_all and _may_be_excluded(name, settings)):
            answer.doubt = f"the `{name}` indicator may be switched off"
        elif row and is_custom and not row["value"]:
            answer.doubt = f"what the `{name}` indicator asks was not recognised"
        elif not row and not known_kind(name):
            answer.doubt = f"the `{name}` indicator was not found in the code"
        elif row and row["value"] == "caught":
            answer.reports.append(labelled(known_kind(name), name))
        else:
            answer.gates.append(labelled(known_kind(row["value"] if row else name), name))
            answer.place = answer.place or row
    if takes_all and not answer.doubt:
        answer.doubt = next((row["value"] for row in facts if row["kind"] == "doubt"), None)
    return answer


def _may_be_excluded(name: str, settings: dict[str, Record]) -> bool:
    kind = known_kind(name)
    excluded = _listed(settings, "springautoconfigureexclude")
    return any(kind and known_kind(one.replace("DataSource", "Db")) == kind for one in excluded)


def _group_at(path: str, settings: dict[str, Record]) -> str | None:
    """The group or component that a path asks for; empty for the whole endpoint."""
    for key, row in settings.items():
        if key.endswith("additionalpath") and row["value"].partition(":")[2] == path:
            return key.removeprefix(f"{_HEALTH}group").removesuffix("additionalpath")
    [base, *_] = _listed(settings, "managementendpointswebbasepath") or ["/actuator"]
    [health, *_] = _listed(settings, "managementendpointswebpathmappinghealth") or ["health"]
    endpoint = re.escape(f"{base.rstrip('/')}/{health.strip('/')}")
    # A context path may come first.
    found = re.search(rf"{endpoint}(?:/([\w-]+))?$", path)
    return (found[1] or "") if found else {"/livez": "liveness", "/readyz": "readiness"}.get(path)


def _listed(settings: dict[str, Record], key: str) -> list[str]:
    return [word.strip() for word in settings.get(key, {}).get("value", "").split(",") if word.strip()]


def _filled(value: str, variables: Sequence[str]) -> str:
    def fill(found: re.Match[str]) -> str:
        return UNSEEN if found[2] is None or found[1] in variables or "*" in variables else found[2]

    return _PLACEHOLDER.sub(fill, value)


def _is_active(expression: str | None, profiles: set[str]) -> bool:
    def holds(term: str) -> bool:
        return (term.strip(" ()!") in profiles) != ("!" in term)

    return not expression or any(all(map(holds, one.split("&"))) for one in re.split(r"[,|]", expression))
