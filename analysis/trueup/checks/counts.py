"""The counts that every report shows, worked out here alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from trueup.checks.findings import Finding, findings
from trueup.tables.results import Result
from trueup.wording import counted


@dataclass(frozen=True)
class Tally:
    """Verdicts by kind. `failing` includes the waived: a waiver does not make a failure go away."""

    failing: int
    passing: int
    unknown: int
    waived: int = 0

    @classmethod
    def of(cls, results: Iterable[Result]) -> "Tally":
        counts = Counter(result.verdict for result in results)
        return cls(counts["fail"] + counts["waived"], counts["pass"], counts["unknown"], counts["waived"])

    @property
    def judged(self) -> int:
        return self.failing + self.passing

    @property
    def total(self) -> int:
        return self.judged + self.unknown

    @property
    def by_verdict(self) -> dict[str, int]:
        failed = self.failing - self.waived
        return {"fail": failed, "unknown": self.unknown, "waived": self.waived, "pass": self.passing}

    @property
    def share(self) -> str:
        """`3 of 17`. Where nothing could be judged, that is not zero."""
        return f"{self.failing:,} of {self.judged:,}" if self.judged else "not seen"


@dataclass(frozen=True)
class Standing:
    """Some results, with their findings in the one ranking."""

    tally: Tally
    findings: list[Finding]

    @classmethod
    def of(cls, results: list[Result]) -> "Standing":
        return cls(Tally.of(results), findings(results))

    @property
    def urgent(self) -> list[Finding]:
        return [one for one in self.findings if one.lead.severity != "info"]

    @property
    def counts(self) -> dict[str, int]:
        severities = Counter(one.lead.severity for one in self.findings)
        return {
            "findings": len(self.findings),
            "to_act_on": len(self.urgent),
            "critical": severities["critical"],
            "for_information": severities["info"],
            **self.tally.by_verdict,
        }

    def headline(self, noun: str = "finding") -> str:
        if not self.tally.judged:
            return "Nothing could be judged."
        counts = self.counts
        parts = [
            f"{counted(counts['to_act_on'], noun)} to act on" if self.urgent else f"No {noun} to act on",
            f"{counts['critical']:,} of them critical" * bool(counts["critical"]),
            f"and {counts['for_information']:,} for information" * bool(counts["for_information"]),
        ]
        return f"{', '.join(filter(None, parts))}."
