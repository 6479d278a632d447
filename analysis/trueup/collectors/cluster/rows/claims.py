"""Read from an Application's status what it says it has applied."""

from dataclasses import dataclass

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings


@dataclass(frozen=True)
class Applied:
    """The sources as Argo CD rendered them, which the spec may have moved on from, and their revisions."""

    claim: str | None
    sources: list[KubeObject]
    revisions: list[str]
    only: list[str] | None = None

    @property
    def revision(self) -> str | None:
        return ",".join(self.revisions) or None


def applied(app: KubeObject) -> Applied:
    """`sync` names the revision that was compared, which was applied only if the status is Synced."""
    sync, state = dig(app, "status", "sync"), dig(app, "status", "operationState")
    result, request = dig(state, "syncResult"), dig(state, "operation", "sync")
    succeeded = dig(state, "phase") == "Succeeded" and not dig(request, "dryRun")
    if dig(sync, "status") == "Synced":
        both = succeeded and _revisions(result) == _revisions(sync)
        sources = _sources(dig(sync, "comparedTo"), app.get("spec"))
        return Applied("Synced and Succeeded" if both else "Synced", sources, _revisions(sync))
    if succeeded:
        only = list(map(_label, mappings(dig(request, "resources")))) or None
        return Applied("Succeeded", _sources(result, app.get("spec")), _revisions(result), only)
    last = (mappings(dig(app, "status", "history")) or [{}])[-1]
    return Applied(None, _sources(last, app.get("spec")), _revisions(last))


def missing_objects(app: KubeObject, done: Applied) -> list[str]:
    return [_label(one) for one in _promised(app, done) if dig(one, "health", "status") == "Missing"]


def out_of_sync(app: KubeObject, done: Applied) -> list[str]:
    """From 3.0, Argo CD stores no health for each object, so this is all that it says of a deleted one."""
    promised = _promised(app, done)
    return [_label(one) for one in promised if one.get("status") == "OutOfSync" and not one.get("health")]


def _promised(app: KubeObject, done: Applied) -> list[KubeObject]:
    """One that only a newer revision declares is waiting for its sync, and contradicts nothing."""
    synced = mappings(dig(app, "status", "operationState", "syncResult", "resources"))
    promised = {_label(one) for one in synced if one.get("status") == "Synced" and not one.get("hookType")}
    is_current = done.revisions == _revisions(dig(app, "status", "sync"))
    return [
        one
        for one in mappings(dig(app, "status", "resources"))
        if not (one.get("hook") or one.get("requiresPruning") or one.get("kind") in ("Job", "Pod"))
        and (_label(one) in promised or (is_current and (not done.only or _label(one) in done.only)))
    ]


def _label(resource: KubeObject) -> str:
    return f"{resource.get('kind')}/{resource.get('name')}"


def _sources(*holders: object) -> list[KubeObject]:
    listed = (mappings(dig(holder, "sources")) or mappings([dig(holder, "source")]) for holder in holders)
    return next((sources for sources in listed if sources and sources[0].get("repoURL")), [])


def _revisions(holder: object) -> list[str]:
    several, one = dig(holder, "revisions"), dig(holder, "revision")
    return list(map(str, several if isinstance(several, list) and several else [one] if one else []))
