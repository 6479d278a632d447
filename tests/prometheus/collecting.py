"""Run the collector and the judge without a store, which is quick enough for hundreds of rules."""

from datetime import UTC, datetime

from trueup.collectors.prometheus.collect import collect_prometheus
from trueup.collectors.runtime.harvest import ExpressionRequest, Harvest
from trueup.config.sources import PrometheusSpec
from trueup.measures.alerts.inventory import Inventory
from trueup.measures.alerts.verdicts import judge_alerts
from trueup.tables.rules import Rule


class Rows(list):
    add = list.append

    def of(self, table):
        return [row for row in self if row.table.name == table]


def declare(name, expr, kind="alert", **labels):
    return Rule(side="declared", env=None, kind=kind, rule_group="g", name=name, expr=expr, labels=labels)


class Collected:
    def __init__(self, url, declared=(), **options):
        self.declared = [declare(rule, rule) if isinstance(rule, str) else rule for rule in declared]
        self.rows = Rows()
        self.out = Harvest(self.rows, datetime.now(UTC))
        requests = {ExpressionRequest(rule.env, rule.expr) for rule in self.declared}
        collect_prometheus(PrometheusSpec(env="prod", url=url, **options), requests, self.out)

    def alerts(self):
        """Each alert's row by name. One given as a bare expression is named by it."""
        listed = {row.kind for row in self.rows.of("coverage")}
        inventory = Inventory(
            history=self.rows.of("metric_history")[0],
            metrics=self.rows.of("metrics"),
            announced=[row.name for row in self.rows.of("announced_metrics")],
            lookups=self.rows.of("selectors"),
            label_values=self.rows.of("label_values"),
            joins=self.rows.of("joins"),
            complete="metrics" in listed,
            rules_listed="rules" in listed,
        )
        rows = judge_alerts("prod", "prom", inventory, self.rows.of("rules") + self.declared)
        return {row.name: row for row in rows}

    def abilities(self):
        return {name: row.ability for name, row in self.alerts().items()}
