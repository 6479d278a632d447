"""The `[[constant]]` tables: why a number is what it is."""

from datetime import date
from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import StrictBool, StrictFloat, StrictStr
from pydantic import model_validator as validator

from trueup.config.section import Globs, OneOrMore, Section

Amount = StrictFloat | StrictStr


class ConstantSettings(Section):
    path: Globs = ["*"]
    """Files, as globs from the repository's root. `*` also crosses folders."""
    name: Globs = ["*"]
    """Names in the `constants` table, as globs. The last parts of a dotted name are enough."""
    owner: str | None = None
    """Who answers for it."""
    reason: str | None = None
    """Why it has this value."""
    review: date | None = None
    """The last day (UTC) on which the justification holds."""
    floor: Amount | None = None
    """The least it may be, such as `"3m"`. For a probe, the least startup budget (seconds if bare)."""
    defect: str | None = None
    """The defect that it works around."""
    fixed: StrictBool | date = False
    """Whether that defect is fixed, or the day on which it was."""
    reading: Amount | None = None
    """The reading that justified it, such as `"900s"`."""
    measured: date | None = None
    """The day of that reading."""
    measurement: str | None = None
    """A ready measurement: `timeout`, `pool`, `hpa-max`, `hpa-min` or `breaker`."""
    using: dict[str, str | float | dict[str, str]] = {}
    """What the ready measurement needs, such as `{metric = "...", labels = {job = "api"}}`."""
    promql: str | None = None
    """Your own measurement, as PromQL that gives one number."""
    sql: str | None = None
    """Your own measurement, as a SELECT that gives one number, or `env` and `reading` columns."""
    env: Annotated[list[str], OneOrMore] = []
    """The environments to measure in. By default the constant's own, else all that have a Prometheus."""
    unit: str | None = None
    """The unit of the measurement, such as `s`, `ms` or `count`."""
    relation: str | None = None
    """What must hold between `value` and `reading`, such as `value >= 2 * reading`."""

    @validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if not self.model_fields_set & {"path", "name"}:
            raise ValueError("give a `path`, a `name` or both")
        if sum(one is not None for one in (self.measurement, self.promql, self.sql)) > 1:
            raise ValueError("give only one of `measurement`, `promql` and `sql`")
        if self.using and not self.measurement:
            raise ValueError("`using` goes with a `measurement`")
        return self

    def selects(self, path: str, name: str) -> bool:
        # Equality first: a pasted path or name may hold brackets, which a glob would read as a class.
        in_file = any(path == glob or fnmatchcase(path, glob.removeprefix("./")) for glob in self.path)
        return in_file and any(
            name == glob or fnmatchcase(name, glob) or fnmatchcase(name, f"*.{glob}") for glob in self.name
        )
