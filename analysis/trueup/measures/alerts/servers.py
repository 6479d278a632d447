"""What was read from each Prometheus, and the rules that it is judged by."""

from typing import TYPE_CHECKING

from trueup.measures.environments.names import usual_spelling
from trueup.measures.stored import stored
from trueup.store.database import Database
from trueup.tables.alert_delivery import PendingSpells, SeriesLabels
from trueup.tables.alerts import JoinLookup
from trueup.tables.metrics import AnnouncedMetric, LabelValues, Metric, MetricHistory, SelectorLookup
from trueup.tables.rules import Rule

if TYPE_CHECKING:
    from trueup.measures.alerts.inventory import Inventory

# A service whose series were not seen counts neither way.
_EXPORTS = """
    SELECT metric, service, expected, exported FROM metric_exports
    WHERE exported IS NOT NULL AND env IN (SELECT env FROM sources WHERE source = $source)
"""


def servers(db: Database) -> list[tuple[str, str]]:
    """The environment and source of each one that answered."""
    query = "SELECT env, source FROM sources WHERE kind = 'prometheus' AND status <> 'failed' ORDER BY ALL"
    return [(row["env"], row["source"]) for row in db.rows(query)]


def rules_of(db: Database, env: str, source: str) -> list[Rule]:
    """Those that the server has loaded, then those declared for it."""
    return stored(db, Rule, "source", source) + declared_for(db, env)


def declared_for(db: Database, env: str) -> list[Rule]:
    """The environment's own rules, and those of no environment that it does not redefine."""
    declared = stored(db, Rule, "side", "declared")
    declared.sort(key=lambda rule: (rule.repo or "", rule.path or "", rule.line or 0))
    # A repository that has both `stage` and `staging` means two environments.
    own = [rule for rule in declared if rule.env == env] or [
        rule for rule in declared if rule.env and usual_spelling(rule.env) == usual_spelling(env)
    ]
    redefined = {(rule.rule_group, rule.name) for rule in own}
    return own + [rule for rule in declared if not rule.env and (rule.rule_group, rule.name) not in redefined]


def inventory_of(db: Database, source: str) -> "Inventory":
    from trueup.measures.alerts.inventory import Export, Inventory

    covered = db.rows("SELECT kind FROM coverage WHERE source = $source", {"source": source})
    listed = {row["kind"] for row in covered}
    return Inventory(
        history=next(iter(stored(db, MetricHistory, "source", source)), None),
        metrics=stored(db, Metric, "source", source),
        announced=[row.name for row in stored(db, AnnouncedMetric, "source", source)],
        lookups=stored(db, SelectorLookup, "source", source),
        label_values=stored(db, LabelValues, "source", source),
        complete="metrics" in listed,
        rules_listed="rules" in listed,
        joins=stored(db, JoinLookup, "source", source),
        series_labels=stored(db, SeriesLabels, "source", source),
        pending=stored(db, PendingSpells, "source", source),
        exports=[Export(**row) for row in db.rows(_EXPORTS, {"source": source})],
    )
