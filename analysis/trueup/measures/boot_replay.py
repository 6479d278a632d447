"""What another probe would have done to past boots. docs/startup.md gives the method and its limits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from trueup.measures.startup.sightings import earliest_kill_s, latest_kill_s


@dataclass(frozen=True)
class ProbeTiming:
    """Kubernetes' defaults, unless given."""

    initial_delay_s: int = 0
    period_s: int = 10
    timeout_s: int = 1
    failure_threshold: int = 3
    fails_until_ready: bool = False
    """Assume that it passes no sooner than readiness does, even where the two ask different things."""

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "ProbeTiming":
        """From a row of `startup_budgets`, `budget_evidence` or `probes`."""
        return cls(row["initial_delay_s"], row["period_s"], row["timeout_s"], row["failure_threshold"])

    @property
    def kill_window_s(self) -> tuple[int, int]:
        return earliest_kill_s(self), latest_kill_s(self)


class Fate(StrEnum):
    KILLED = "Would be killed"
    AT_RISK = "May be killed"
    UNKNOWN = "Cannot tell"
    SURVIVES = "Survives"
    LEFT_OUT = "Left out"


def fate(boot: Mapping[str, Any], probe: ProbeTiming) -> Fate:
    """Judge a row of `boot_points`. Survival needs an upper bound on the boot, and a kill a lower one."""
    earliest_s, latest_s = probe.kill_window_s
    if boot["seconds"] is None or (boot["excluded"] and boot["bound"] != "at_least"):
        return Fate.LEFT_OUT
    if boot["bound"] != "at_least" and boot["seconds"] <= earliest_s:
        return Fate.SURVIVES
    failing_s = boot["unready_s" if probe.fails_until_ready else "at_least_s"]
    if failing_s is not None and failing_s >= latest_s:
        return Fate.KILLED
    if boot["bound"] == "at_most" and (failing_s or 0) < earliest_s:
        return Fate.UNKNOWN
    return Fate.AT_RISK if boot["seconds"] >= earliest_s else Fate.UNKNOWN


def replay(boots: Iterable[Mapping[str, Any]], probe: ProbeTiming) -> list[dict[str, Any]]:
    """The rows of `boot_points`, each with its `fate`."""
    return [{**boot, "fate": fate(boot, probe).value} for boot in boots]
