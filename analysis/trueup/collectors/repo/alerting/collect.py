"""Gather each environment's monitoring objects, and turn them into rows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.cluster.rows.workloads import WORKLOAD_KINDS
from trueup.collectors.repo.alerting.alertmanagers import Alertmanagers
from trueup.collectors.repo.alerting.monitors import OF_PODS, OF_SERVICES, monitor_rows
from trueup.collectors.repo.alerting.senders import declared_senders
from trueup.collectors.repo.alerting.stack import Member, Stack, members_in_chart, members_in_values
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.in_force.collect import Environments
from trueup.collectors.repo.readers import NOT_APPLIED
from trueup.collectors.repo.targets import RenderedRoot
from trueup.collectors.runtime.harvest import Harvest, LabelRequest
from trueup.decoding import as_utf8
from trueup.measures.environments.names import usual_spelling
from trueup.parsers.routing import Routing
from trueup.tables.alert_delivery import StoredRouting

_SERVERS = ("Alertmanager", "AlertmanagerConfig", "Prometheus", "PrometheusAgent", "ThanosRuler")
_KINDS = {*_SERVERS, *OF_SERVICES, *OF_PODS, *WORKLOAD_KINDS, "Service", "Secret", "ConfigMap", "Namespace"}
# Programs besides Prometheus that act on its monitors.
_OTHER_SCRAPERS = (
    r"kind: *(?:VMAgent|MetricsInstance)|targetAllocator|prometheus\.operator\.\w+monitors"
    r"|enableUserWorkload|openshift\.io/cluster-monitoring|prometheusOperatorObjects"
)


def read_alerting(
    readings: list[RenderedRoot], given: Environments, checkout: Checkout, repo: str, out: Harvest
) -> None:
    by_env: dict[str | None, dict[object, Member]] = defaultdict(dict)
    for one in _members(readings, given, repo):
        # Objects that name no namespace are told apart by what deploys them.
        named = (one.namespace or one.origin.root, one.name) if one.name else tuple(one.where().values())
        by_env[one.origin.env].setdefault((one.kind, named), one)

    @cache
    def is_written(pattern: str) -> bool:
        wanted = re.compile(pattern.encode())
        for path in checkout.paths:
            with suppress(Unreadable):
                if path.endswith((".yaml", ".yml", ".alloy")) and wanted.search(as_utf8(checkout.read(path))):
                    return True
        return False

    shared = by_env.get(None, {})
    for env, own in by_env.items():
        stack = Stack(env, list((shared | own).values()))
        out.extend(monitor_rows(stack, lambda: is_written(_OTHER_SCRAPERS)))
        if env and not any(_bears_on_routing(one) for one in own.values()):
            continue
        stack = _without_overridden(stack) if env else stack
        out.extend(declared_senders(stack))
        routers = Alertmanagers(stack, out.captured_at, lambda name: is_written(rf"\b{re.escape(name)}\b"))
        for row in routers.rows():
            out.add(row)
            if isinstance(row, StoredRouting):
                out.requests.update(LabelRequest(env, one) for one in Routing.from_json(row.routing).labels)


def _bears_on_routing(member: Member) -> bool:
    if member.kind in ("Secret", "ConfigMap"):
        return any(
            "alertmanager" in str(list(member.declared.obj.get(key) or ())) for key in ("data", "stringData")
        )
    return member.kind in _SERVERS or member.kind not in _KINDS


def _without_overridden(stack: Stack) -> Stack:
    """An environment's own values or file take the place of those that belong to none."""
    own = {one.kind for one in stack.members if one.origin.env and not one.name}
    return Stack(
        stack.env, [one for one in stack.members if one.origin.env or one.name or one.kind not in own]
    )


def _members(readings: list[RenderedRoot], given: Environments, repo: str) -> Iterator[Member]:
    merged = [one for values in given.chart_values for one in members_in_chart(values)]
    yield from merged
    # Loose values beside them are what a template has merged into them.
    taken = {(one.kind, usual_spelling(one.origin.env or "")) for one in merged} | {
        (one.kind, "") for one in merged
    }
    # What a deployer points to comes first, and so wins.
    for reading in sorted(readings, key=lambda one: not one.root.target):
        root = reading.root
        origin = Origin(side="declared", env=root.env, repo=root.repo or repo, root=root.path)
        for one in reading.declared:
            kind, doubt = one.obj.get("kind"), None
            if one.guess and not one.guess.other:
                doubt = f"it may depend on {one.guess.reason}"
            elif (
                root.renderer == "helm"
                and not (root.target or root.env)
                and str(kind) in ("Secret", *_SERVERS)
            ):
                doubt = "it is rendered from a chart's defaults, which its deployer may override"
            if kind is None and root.path not in given.layered:
                loose = members_in_values(one.placed(), origin) if _may_configure(one.obj) else ()
                yield from (
                    each for each in loose if (each.kind, usual_spelling(root.env or "")) not in taken
                )
            elif str(kind) in _KINDS and NOT_APPLIED not in one.obj:
                yield Member(str(kind), one, origin, doubt=doubt)


def _may_configure(document: object) -> bool:
    return bool(re.search(r"receiver|alertmanagerSpec|prometheusSpec|rule_files", str(document)))
