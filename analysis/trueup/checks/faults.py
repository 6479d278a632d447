"""What is wrong with a subject, apart from how it is worded. Baselines and `diff` match failures by it."""

from dataclasses import dataclass
from typing import Self

from trueup.tables.results import Result
from trueup.wording import some_of


@dataclass(frozen=True)
class Fault:
    # None where the check gave none, so that nothing can be said to be new.
    keys: list[str] | None
    size: float | None

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(result.fault_keys, result.fault_size)

    def beyond(self, earlier: Self) -> str | None:
        """Say how it goes beyond an earlier failure. A part of that one is not news, nor is a new rating."""
        if earlier.keys is not None and (added := sorted({*(self.keys or ())} - {*earlier.keys})):
            return f"it has another fault: {some_of(added)}"
        if self.size is not None and earlier.size is not None and self.size > earlier.size:
            return "it has grown worse"
        return None
