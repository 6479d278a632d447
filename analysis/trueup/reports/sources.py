"""Sources, in words."""

from trueup.tables.sources import Source

KIND_NAMES = {
    "repo": "repository",
    "code": "source code",
    "cluster": "cluster",
    "prometheus": "Prometheus",
    "alertmanager": "Alertmanager",
    "aws": "AWS account",
    "health": "health endpoint",
    "postgres": "PostgreSQL database",
    "redis": "Redis server",
}


def name_of(source: Source) -> str:
    """`the cluster of prod`: short, and with no address."""
    if source.kind in ("repo", "code"):
        return f"the {'manifests' if source.kind == 'repo' else 'code'} of {source.target}"
    scope = f" ({source.scope})" if source.scope else ""
    server = f" ({source.target})" if source.kind in ("postgres", "redis", "health") else ""
    return f"the {KIND_NAMES[source.kind]}{f' of {source.env}' if source.env else ''}{server}{scope}"


def describe(source: Source) -> str:
    if source.kind in ("repo", "code"):
        return f"{source.target} at {source.revision[:8]}" if source.revision else source.target
    if source.kind == "health":
        return f"{source.target} ({source.location})"
    if source.kind in ("postgres", "redis"):
        return f"{source.env}'s {'Redis' if source.kind == 'redis' else 'PostgreSQL'} ({source.location})"
    if source.target == "dump":
        return f"a dump of {source.env}"
    label = "" if source.kind in ("prometheus", "alertmanager") else "namespace "
    namespace = f", {label}{source.scope}" if source.scope else ""
    return f"{source.env} ({source.location}{namespace})"
