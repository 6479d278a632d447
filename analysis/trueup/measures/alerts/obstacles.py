"""The ways in which an expression can come back empty."""

from dataclasses import dataclass
from enum import StrEnum

from trueup.parsers.selectors import Selector


class Kind(StrEnum):
    NEVER_SEEN = "never_seen"
    VANISHED = "vanished"
    LABEL_MISSING = "label_missing"
    WRONG_VALUE = "wrong_value"
    NEVER_TOGETHER = "never_together"
    JOIN_MISMATCH = "join_mismatch"
    RULE_MISSING = "rule_missing"
    IMPOSSIBLE = "impossible"
    UNREACHABLE = "unreachable"
    NEVER_LASTS = "never_lasts"
    # Empty so far, which proves nothing.
    AWAITING_EVENT = "awaiting_event"
    UNPROVEN = "unproven"
    OUT_OF_SCOPE = "out_of_scope"
    UNHEALTHY = "unhealthy"
    # Not seen at all.
    UNANSWERED = "unanswered"
    UNPARSEABLE = "unparseable"


DOUBTFUL = frozenset({Kind.AWAITING_EVENT, Kind.UNPROVEN, Kind.OUT_OF_SCOPE})
UNSEEN = frozenset({Kind.UNANSWERED, Kind.UNPARSEABLE})
REMEDIES = {
    Kind.NEVER_SEEN: "Export and scrape the metric, point the rule at one that exists, or delete the rule.",
    Kind.VANISHED: "Find what changed when it was last seen: a rename, a relabelling or a lost target.",
    Kind.LABEL_MISSING: "Match on a label that the metric has, or add the label where it is exported.",
    Kind.WRONG_VALUE: "Match a value that the label really takes.",
    Kind.NEVER_TOGETHER: "Drop or correct one of the matchers.",
    Kind.JOIN_MISMATCH: "Name the labels that both sides share in on(), and keep them in each aggregation.",
    Kind.RULE_MISSING: "Load the rule that this one reads, or correct its name.",
    Kind.IMPOSSIBLE: "Rewrite the condition; no data can satisfy it.",
    Kind.UNREACHABLE: "Correct the threshold or its unit. For a quantile, add a bucket above the threshold.",
    Kind.NEVER_LASTS: "Keep $value out of labels. Otherwise shorten `for`, or use a longer range.",
    Kind.AWAITING_EVENT: "Export the series at 0 from start-up. Otherwise increase() misses the first event.",
    Kind.UNPROVEN: "Run the query over a longer range, or test the rule with promtool.",
    Kind.OUT_OF_SCOPE: "If it is meant for another cluster, name that cluster in its selector.",
    Kind.UNHEALTHY: "Mend the error that the server reports for the rule.",
    Kind.UNANSWERED: "Scan again with the repository and a Prometheus that answers in full.",
    Kind.UNPARSEABLE: "Check the rule with `promtool check rules`.",
}


@dataclass(frozen=True)
class Obstacle:
    kind: Kind
    # A clause that is the same for every rule that meets this obstacle.
    summary: str
    selector: Selector | None = None
    detail: str = ""
    # A wider cause, used when it accounts for several different obstacles.
    wider_cause: str | None = None
    # The rules between the alert and the selector.
    via: tuple[str, ...] = ()
    # PromQL that shows it, where no selector does.
    query: str | None = None

    def __str__(self) -> str:
        route = f" (read through {', '.join(self.via)})" if self.via else ""
        return f"{self.summary}{route}; {self.detail}" if self.detail else f"{self.summary}{route}"


def impossible(why: str) -> Obstacle:
    return Obstacle(Kind.IMPOSSIBLE, why)
