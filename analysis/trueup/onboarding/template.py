"""The text of a first trueup.toml."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from trueup.config.releases import ReleaseSettings
from trueup.onboarding.contexts import Match

_EXAMPLES = """\
# Does a deploy drop requests? Give a query for a workload's failed requests a second.
# [[rollout]]
# workload = "api"
# errors = 'sum(rate(http_requests_total{job="api", code=~"5.."}[2m]))'

# Do events arrive? Name the variables that hold read-only connection strings. Needs the extra `delivery`.
# [env.prod.postgres]
# dsn_env = "ORDERS_DSN"
# [env.prod.redis]
# url_env = "REDIS_URL"
"""


def config_text(
    repos: Sequence[str],
    matches: Mapping[str, list[Match]],
    contexts: Sequence[str],
    kubeconfig: str | None,
    releases: Sequence[str] = (),
) -> str:
    lines = [
        "# Settings for trueup. Try them with `trueup doctor`, then run `trueup scan`.",
        "# Paths are relative to this file. Name a secret's variable or file here, never its value.",
        "",
        f"repos = [{', '.join(map(quoted, repos))}]",
        "",
    ]
    for env, candidates in matches.items():
        lines += [*_environment(env, candidates, kubeconfig), ""]
    if not matches:
        lines += ["# The repositories name no environment. To read a cluster:", "# [env.prod]"]
        lines += ['# context = "NAME"', ""]
    matched = {match.context for candidates in matches.values() for match in candidates}
    if others := [context for context in contexts if context not in matched]:
        lines += ["# Contexts that match no environment:", *(f"#   {quoted(name)}" for name in others), ""]
    if releases:
        lines += [
            "# Nothing in the repositories shows how these charts are deployed. Correct and uncomment each.",
            *releases,
        ]
    return "\n".join([*lines, _EXAMPLES])


def release_text(release: ReleaseSettings, folder: Path) -> str:
    chart, *values = (quoted(os.path.relpath(path, folder)) for path in (release.chart, *release.values))
    settings = [f"chart = {chart}", f"env = {quoted(release.env or '')}", f"values = [{', '.join(values)}]"]
    settings += [
        f"name = {quoted(release.chart.name)}",
        'namespace = "NAMESPACE"',
        'set_at_deploy = ["image.tag"]',
    ]
    return "".join(f"# {line}\n" for line in ("[[release]]", *settings))


def _environment(env: str, candidates: list[Match], kubeconfig: str | None) -> Iterator[str]:
    yield f"[env.{env if re.fullmatch(r'[A-Za-z0-9_-]+', env) else quoted(env)}]"
    certain = [match for match in candidates if match.certain]
    if not candidates:
        yield "# No context has a name like this environment's."
        yield '# context = "NAME"'
    elif not certain:
        yield "# The name alone does not settle which cluster this is. Uncomment the right one."
    for match in certain or candidates:
        settings = [f"context = {quoted(match.context)}"]
        if kubeconfig:
            settings.append(f"kubeconfig = {quoted(kubeconfig)}")
        if match.account and match.region:
            settings.append(
                f"aws = {{ account = {quoted(match.account)}, regions = [{quoted(match.region)}] }}"
            )
        yield from (setting if match.certain else f"# {setting}" for setting in settings)
    yield '# prometheus = "svc/monitoring/prometheus-operated:9090"  # through the cluster; or a URL'


def quoted(text: str) -> str:
    """A TOML string on one line, which is also safe in a comment and on a terminal."""
    text = text.encode(errors="replace").decode()
    return '"{}"'.format(
        "".join(f"\\{c}" if c in '"\\' else c if c.isprintable() else f"\\U{ord(c):08X}" for c in text)
    )
