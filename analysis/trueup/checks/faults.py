"""What is wrong with a subject, apart from how it is worded. Baselines and `diff` match failures by it."""

from dataclasses import dataclass
from typing import Self

from trueup.checks.judgement import SEVERITIES
from trueup.tables.results import Result, Severity
from trueup.wording import some_of


@dataclass(frozen=True)
class Fault:
    severity: Severity
    # None where the check gave none, so that nothing can be said to be new.
    keys: list[str] | None
    size: float | None

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(result.severity, result.fault_keys, result.fault_size)

    def beyond(self, earlier: Self) -> str | None:
        """Say how it differs from or exceeds an earlier failure. A part of that one is not news."""
        if earlier.keys is not None and (added := sorted({*(self.keys or ())} - {*earlier.keys})):
            return f"it has another fault: {some_of(added)}"
        if SEVERITIES.index(self.severity) < SEVERITIES.index(earlier.severity):
            return f"its severity rose from {earlier.severity} to {self.severity}"
        if self.size is not None and earlier.size is not None and self.size > earlier.size:
            return "it has grown worse"
        return None
