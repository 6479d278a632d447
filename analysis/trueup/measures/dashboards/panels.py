"""One server's verdict on every panel, by the reasoning that judges alerts."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from trueup.measures.alerts.firing import Firing, Judge
from trueup.measures.alerts.inventory import Inventory
from trueup.measures.alerts.obstacles import Kind, Obstacle
from trueup.measures.alerts.verdicts import confirming_query, what_was_seen
from trueup.measures.dashboards.variables import VARIABLE
from trueup.parsers.promql import one_line
from trueup.tables.alerts import WORST_FIRST, Ability
from trueup.tables.dashboards import DashboardQuery, PanelReach
from trueup.tables.rules import Rule

_SHOWS: dict[Ability, Literal["data", "nothing", "unknown"]] = {
    "can_fire": "data",
    "cannot_fire": "nothing",
    "unknown": "unknown",
}


class PanelJudge:
    def __init__(self, env: str, source: str, inventory: Inventory, rules: list[Rule]) -> None:
        self._env, self._source, self._inventory = env, source, inventory
        # As declared, so that a change may add a recording rule together with its panel.
        self._judge = Judge(inventory, rules, as_declared=True)

    def judge(self, queries: list[DashboardQuery], alert_causes: Collection[str]) -> list[PanelReach]:
        panels = defaultdict(list)
        for query in queries:
            if query.used_by == "panel" and not query.hidden:
                panels[query.repo, query.dashboard, query.panel].append(query)
        decisions = [
            max(map(self._decide, panel), key=lambda decision: WORST_FIRST.index(decision[1].ability))
            for panel in panels.values()
            if any(query.language != "other" for query in panel)
        ]
        explained = defaultdict(set)
        for _, judgement in decisions:
            if judgement.ability == "cannot_fire" and judgement.obstacles:
                explained[judgement.obstacles[0].wider_cause].add(judgement.obstacles[0].summary)
        wider = {cause for cause, summaries in explained.items() if cause and len(summaries) > 1}
        return [self._row(query, judgement, alert_causes, wider) for query, judgement in decisions]

    def _decide(self, query: DashboardQuery) -> tuple[DashboardQuery, Firing]:
        if query.resolved is None:
            why = query.problem or "no Prometheus query was seen to return anything, but it has others"
            return query, Firing("unknown", (Obstacle(Kind.UNPARSEABLE, why),))
        judgement = self._judge.judge(query.resolved)
        if judgement.ability == "can_fire" and not judgement.seen:
            dead = [remark for remark in judgement.remarks if remark.startswith("part of it is dead: ")]
            if dead:
                summary = f"it shows only a fallback: {dead[0].partition(': ')[2]}"
                return query, Firing("unknown", (Obstacle(Kind.UNPROVEN, summary),))
        # A variable may supply the very label or value that a join or a comparison lacks.
        is_loose = VARIABLE.search(query.expr or "") and not any(one.selector for one in judgement.obstacles)
        if judgement.ability == "cannot_fire" and is_loose:
            return query, replace(judgement, ability="unknown")
        return query, judgement

    def _row(
        self, query: DashboardQuery, judgement: Firing, alert_causes: Collection[str], wider: set[str]
    ) -> PanelReach:
        root = next(iter(judgement.obstacles), None)
        selector = root.selector if root else next(iter(judgement.seen), None)
        cause = None
        if root and root.selector and judgement.ability == "cannot_fire":
            is_wider = root.wider_cause in alert_causes or (
                root.wider_cause in wider and root.summary not in alert_causes
            )
            cause = root.wider_cause if is_wider else root.summary
        return PanelReach(
            env=self._env,
            dashboard=query.dashboard,
            panel=query.panel,
            shows=_SHOWS[judgement.ability],
            expr=query.expr and one_line(query.expr),
            diagnosis=root.kind.value if root else None,
            obstacles=judgement.obstacle_keys,
            explanation=str(root) if root else what_was_seen(judgement, self._inventory),
            cause=cause,
            confirm_query=confirming_query(selector, root, self._inventory) if selector else None,
            source=self._source,
            repo=query.repo,
            path=query.path,
            line=query.line,
        )
