"""Group results by cause, and put the most useful first."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from trueup.checks.judgement import SEVERITIES
from trueup.measures.environments.names import may_be_production
from trueup.tables.results import Result


@dataclass(frozen=True)
class Finding:
    """Failures with one cause, worst first."""

    results: list[Result]

    @property
    def lead(self) -> Result:
        return self.results[0]


def findings(results: Iterable[Result]) -> list[Finding]:
    """The one ranking: by harm, then by how many production subjects share the cause."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        if result.verdict == "fail":
            groups.setdefault(result.finding_key, []).append(result)
    for group in groups.values():
        # Where checks share a cause, the one that sees most of it speaks for the rest.
        sizes = Counter(result.check_id for result in group)
        group.sort(key=lambda result: (*_harm(result), -sizes[result.check_id]))
    turns: Counter[object] = Counter()
    ordered = []
    for group in sorted(groups.values(), key=lambda group: (*_harm(group[0]), -_reach(group))):
        turns[place := (_harm(group[0]), group[0].check_id)] += 1
        ordered.append((_harm(group[0]), turns[place], Finding(group)))
    # Among equal harms checks take turns, so that one check cannot fill the screen.
    return [finding for *_, finding in sorted(ordered, key=lambda entry: entry[:2])]


def _harm(result: Result) -> tuple[int, bool]:
    return SEVERITIES.index(result.severity), not may_be_production(result.env)


def _reach(group: list[Result]) -> int:
    severity = group[0].severity
    return sum(may_be_production(result.env) and result.severity == severity for result in group)
