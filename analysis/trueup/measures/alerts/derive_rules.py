"""Each rule's declared version beside its loaded one, and the series that it reads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from trueup.measures.alerts.servers import rules_of, servers
from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.alert_rules import RuleRead, RuleState
from trueup.tables.rules import Rule

if TYPE_CHECKING:
    from trueup.measures.alerts.pairing import Alert
    from trueup.parsers.selectors import Selector

# Filled in at deploy time, by Flux or envsubst.
_PLACEHOLDER = re.compile(r"\$\{[A-Za-z_]|\(set at deploy\)")
_SERVICE_LABELS = {"job", "service", "namespace", "app", "app_kubernetes_io_name", "k8s_app"}
_SERVICE_LABELS |= {"container", "pod", "instance"}


@derives(RuleState)
def rule_states(db: Database) -> Iterator[RuleState]:
    for versions in _pairs(db).values():
        # Sharded servers each load a part, so one that has it speaks; of replicas, the worst.
        yield min(versions, key=_worst_loaded_first)


def _worst_loaded_first(row: RuleState) -> tuple[bool, ...]:
    return not row.is_loaded, row.health != "err", not row.differences, row.state != "firing"


def _pairs(db: Database) -> dict[tuple[str, str], list[RuleState]]:
    versions = defaultdict(list)
    for env, source, kind, pair in _paired_rules(db):
        versions[env, pair.subject].append(_state(env, source, kind, pair))
    return versions


def _paired_rules(db: Database) -> Iterator[tuple[str, str, str, "Alert"]]:
    for env, source in servers(db):
        # The PromQL parser is loaded only when there is a server to judge against.
        from trueup.measures.alerts.pairing import pair_alerts

        rules = rules_of(db, env, source)
        for kind in ("alert", "record"):
            # Recording rules pair up just as alerts do.
            for pair in pair_alerts([replace(rule, kind="alert") for rule in rules if rule.kind == kind]):
                yield env, source, kind, pair


def _state(env: str, source: str, kind: str, pair: "Alert") -> RuleState:
    rule, loaded = pair.rule, pair.loaded
    differing = _differences(rule, loaded) if loaded else {}
    declared_text = "; ".join(f"{field}: {mine}" for field, (mine, _) in differing.items())
    loaded_text = "; ".join(f"{field}: {theirs}" for field, (_, theirs) in differing.items())
    is_declared = rule.side == "declared"
    return RuleState(
        env=env,
        subject=pair.subject,
        kind=kind,
        name=rule.name,
        labels={name: value for name, value in (loaded or rule).labels.items() if "{{" not in value},
        is_declared=is_declared,
        is_loaded=loaded is not None,
        comparable=_selectors(rule.expr) is not None
        and not any(map(_PLACEHOLDER.search, (rule.name, rule.expr, *rule.labels.values()))),
        differences=list(differing),
        declared=(declared_text or _one_line(rule.expr)) if is_declared else None,
        loaded=(loaded_text or _one_line(loaded.expr)) if loaded else None,
        state=loaded.state if loaded else None,
        health=loaded.health if loaded else None,
        last_error=loaded.last_error if loaded else None,
        server=source,
        repo=rule.repo,
        path=rule.path,
        line=rule.line,
    )


def _differences(declared: Rule, loaded: Rule) -> dict[str, tuple[str, str]]:
    from trueup.parsers.selectors import canonical

    differing = {}
    if canonical(declared.expr) != canonical(loaded.expr):
        differing["expr"] = _one_line(declared.expr), _one_line(loaded.expr)
    if (declared.for_s or 0) != (loaded.for_s or 0):
        differing["for"] = f"{declared.for_s or 0:.10g}s", f"{loaded.for_s or 0:.10g}s"
    # Only the declared labels: operators and rulers add their own.
    for label, value in sorted(declared.labels.items()):
        if value != loaded.labels.get(label, ""):
            differing[f"label {label}"] = value, loaded.labels.get(label, "none")
    return differing


def _one_line(expr: str) -> str:
    from trueup.parsers.promql import one_line

    return one_line(expr)


def _selectors(expr: str) -> "set[Selector] | None":
    from trueup.parsers.promql import Unparseable
    from trueup.parsers.selectors import selectors_in

    try:
        return selectors_in(expr)
    except Unparseable:
        return None


@derives(RuleRead)
def rule_reads(db: Database) -> Iterable[RuleRead]:
    expressions = {(env, pair.subject): pair.rule.expr for env, _, _, pair in _paired_rules(db)}
    return [read for (env, subject), expr in expressions.items() for read in _reads(env, subject, expr)]


def _reads(env: str, subject: str, expr: str) -> Iterator[RuleRead]:
    from trueup.measures.alerts.windows import RateWindow, rate_windows

    for selector in _selectors(expr) or ():
        naming = next((one for one in selector.matchers if one.label == "job" and one.positive), None)
        jobs = naming.choices if naming else None
        windows: list[RateWindow | None] = [
            window for window in rate_windows(expr) if window.selector == selector
        ]
        for window in windows or [None]:
            yield RuleRead(
                env=env,
                subject=subject,
                selector=str(selector),
                metric=selector.metric,
                jobs=jobs,
                narrowed=len(selector.matchers) > bool(jobs),
                picks_services=any(one.label in _SERVICE_LABELS for one in selector.matchers),
                function=window.function if window else None,
                window_s=window.seconds if window else None,
                step_s=window.step_s if window else None,
            )
