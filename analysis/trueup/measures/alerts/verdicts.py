"""One server's verdict on every alert, in words, with a cause that alerts can share."""

from collections import defaultdict
from dataclasses import dataclass, replace

from trueup.measures.alerts.firing import Firing, Judge
from trueup.measures.alerts.inventory import Inventory
from trueup.measures.alerts.lasting import never_lasts
from trueup.measures.alerts.naming import family
from trueup.measures.alerts.obstacles import REMEDIES, UNSEEN, Kind, Obstacle
from trueup.measures.alerts.pairing import Alert, pair_alerts
from trueup.parsers.promql import one_line
from trueup.parsers.selectors import Selector, canonical, label_text
from trueup.tables.alerts import WORST_FIRST, AlertReach
from trueup.tables.rules import Rule

_MAX_NAMED = 3


@dataclass(frozen=True)
class _Decision:
    alert: Alert
    expr: str
    judgement: Firing
    # How the declared and the loaded rule stand to each other, where that matters.
    note: str = ""

    @property
    def root(self) -> Obstacle | None:
        return next(iter(self.judgement.obstacles), None)


def judge_alerts(env: str, source: str, inventory: Inventory, rules: list[Rule]) -> list[AlertReach]:
    """`rules` holds the server's loaded rules and those declared for its environment."""
    as_loaded = Judge(inventory, rules, as_declared=False)
    as_declared = Judge(inventory, rules, as_declared=True)
    decisions = [_decide(alert, as_loaded, as_declared, inventory) for alert in pair_alerts(rules)]
    explained = defaultdict(set)
    for decision in decisions:
        if decision.judgement.ability == "cannot_fire" and decision.root and decision.root.wider_cause:
            explained[decision.root.wider_cause].add(decision.root.summary)
    wider_causes = {cause for cause, summaries in explained.items() if len(summaries) > 1}
    return [_row(env, source, decision, inventory, wider_causes) for decision in decisions]


def _decide(alert: Alert, as_loaded: Judge, as_declared: Judge, inventory: Inventory) -> _Decision:
    if alert.loaded is None:
        note = "the server has not loaded it" if inventory.rules_listed else ""
        return _Decision(alert, alert.rule.expr, as_declared.judge(alert.rule.expr), note)
    running = _beside_state(as_loaded.judge(alert.loaded.expr), alert.loaded)
    if running.ability != "cannot_fire" and alert.loaded.state != "firing":
        spells = (
            never_lasts(alert.loaded, one) for one in inventory.pending if one.name == alert.loaded.name
        )
        if short := next(filter(None, spells), None):
            running = Firing("cannot_fire", (short,))
    if canonical(alert.rule.expr) == canonical(alert.loaded.expr):
        return _Decision(alert, alert.rule.expr, running)
    versions = (
        _Decision(alert, alert.rule.expr, as_declared.judge(alert.rule.expr), "the loaded version differs"),
        _Decision(alert, alert.loaded.expr, running, "this is the loaded version; the declared one differs"),
    )
    return min(versions, key=lambda version: WORST_FIRST.index(version.judgement.ability))


def _beside_state(judgement: Firing, rule: Rule) -> Firing:
    """What the server reports of a rule outweighs reasoning about it."""
    if rule.health == "err":
        if judgement.ability != "can_fire":
            return judgement
        failing = Obstacle(Kind.UNHEALTHY, "the server fails to evaluate it", detail=rule.last_error or "")
        return Firing("unknown", (failing,))
    if rule.state not in ("pending", "firing") or any(one.kind in UNSEEN for one in judgement.obstacles):
        return judgement
    return replace(
        judgement, ability="can_fire", obstacles=(), remarks=(f"it is {rule.state} now", *judgement.remarks)
    )


def _row(env: str, source: str, decision: _Decision, inventory: Inventory, wider: set[str]) -> AlertReach:
    alert, judgement, root = decision.alert, decision.judgement, decision.root
    if root:
        selector, observed = root.selector, root.summary
        others = [one.summary for one in judgement.obstacles if one.summary != root.summary]
        clauses = [str(root), *list(dict.fromkeys(others))[: _MAX_NAMED - 1]]
    else:
        selector, observed = next(iter(judgement.seen), None), what_was_seen(judgement, inventory)
        clauses = [observed, *(remark for remark in judgement.remarks if remark != observed)]
    cause = None
    if root and root.selector and judgement.ability == "cannot_fire":
        cause = root.wider_cause if root.wider_cause in wider else root.summary
    elif root and root.kind is Kind.JOIN_MISMATCH and root.via and judgement.ability == "cannot_fire":
        cause = f"in {root.via[-1]}, {root.summary}"
    return AlertReach(
        env=env,
        subject=alert.subject,
        rule_group=alert.rule.rule_group,
        name=alert.rule.name,
        expr=one_line(decision.expr),
        is_declared=alert.rule.side == "declared",
        is_loaded=alert.loaded is not None,
        state=alert.loaded.state if alert.loaded else None,
        ability=judgement.ability,
        diagnosis=root.kind.value if root else None,
        obstacles=judgement.obstacle_keys,
        selector=str(selector) if selector else None,
        observed=observed,
        explanation="; ".join(filter(None, [*clauses, decision.note])),
        cause=cause,
        remedy=REMEDIES[root.kind] if root else None,
        via=list(root.via) if root else [],
        confirm_query=confirming_query(selector, root, inventory)
        if selector
        else (root and root.query) or one_line(decision.expr),
        source=source,
        repo=alert.rule.repo,
        path=alert.rule.path,
        line=alert.rule.line,
    )


def what_was_seen(judgement: Firing, inventory: Inventory) -> str:
    if not judgement.seen:
        return next(iter(judgement.remarks), "it reads no scraped series")
    sightings = [_sighting(selector, inventory) for selector in judgement.seen[:_MAX_NAMED]]
    more = len(judgement.seen) - _MAX_NAMED
    return ", ".join(sightings) + (f" and {more} more have series" if more > 0 else "")


def _sighting(selector: Selector, inventory: Inventory) -> str:
    lookup = inventory.lookup(selector)
    if lookup is None or lookup.series is None:
        return f"{selector} had series in {inventory.window}"
    sighting = f"{selector} has {lookup.series:,} series"
    spread = inventory.spread(selector) if selector.metric and not selector.matchers else None
    if spread and spread.exporting and not spread.wide:
        return f"{sighting}, but only {spread} exports {family(selector.metric or '')}_* metrics"
    return sighting


def confirming_query(selector: Selector, root: Obstacle | None, inventory: Inventory) -> str:
    if root and root.kind in (Kind.WRONG_VALUE, Kind.NEVER_TOGETHER, Kind.OUT_OF_SCOPE):
        labels = ", ".join(dict.fromkeys(label_text(matcher.label) for matcher in selector.matchers))
        return f"count by ({labels}) ({selector.only([])})"
    if inventory.history and inventory.outcome(selector) == "never":
        return f"count(last_over_time({selector}[{inventory.history.lookback_s // 86_400}d]))"
    return f"count by (job) ({selector})"
