"""The checks that there are: trueup's and the user's."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from trueup.checks.query_file import Header, QueryFile, load_query_files
from trueup.config.model import Config
from trueup.config.section import Section, suggestion
from trueup.config.waivers import COVERAGE
from trueup.errors import UsageError
from trueup.tables.results import Severity


class Outcome(Section):
    """What one value of a check's `outcome` column means. It has one of `fail`, `pass` and `unknown`."""

    fail: str | None = None
    passed: str | None = Field(None, alias="pass")
    unknown: str | None = None
    severity: Severity | None = None
    declared: str | None = None
    observed: str | None = None
    cause: str | None = None
    fix: str | None = None
    confirm: str | None = None

    @model_validator(mode="after")
    def _has_one_verdict(self) -> Self:
        if [self.fail, self.passed, self.unknown].count(None) != 2:
            raise ValueError("give it one of `fail`, `pass` and `unknown`, with its message")
        return self


class CheckHeader(Header):
    why: str = ""
    """What goes wrong when it fails."""
    fix: str = ""
    """What to do about a failure."""
    severity: Severity = "warning"
    """`critical`, `warning` or `info`."""
    outside_production: Severity = "warning"
    """The most that it is in an environment whose name, such as `staging`, says that it is not production."""
    message: str | None = None
    """Template for a failure. `{name}` stands for a column or a parameter."""
    passed: str | None = None
    """Template for a pass."""
    unknown: str | None = None
    """Template for `unknown`: what is missing, and how to get it."""
    declared: str | None = None
    """Template for what is declared."""
    observed: str | None = None
    """Template for what was observed."""
    confirm: str | None = None
    """Template for a shell command that confirms the verdict. Values are quoted for the shell."""
    totals: str | None = None
    """Template for the summary line, in which each column is summed over all subjects."""
    outcomes: dict[str, Outcome] = {}
    """By each value of an `outcome` column, its verdict and message, as in `stalled: {fail: "..."}`. It may
    also have its own `severity`, `declared`, `observed`, `cause`, `fix` and `confirm`."""
    phrases: dict[str, str] = {}
    """Templates that other templates use by name. In any template, `{?...?}` is left out unless every value
    in it is there, and is not false."""
    fault_keys: str | None = None
    """The column with a key, or a list of keys, for what is wrong. Another key makes a failure new."""
    fault_size: str | None = None
    """The column with a steady figure that is larger when a failure is worse. Any growth is new."""


Check = QueryFile[CheckHeader]


def load_checks(config: Config, drafts: Sequence[Path] = ()) -> dict[str, Check]:
    """Load every check, and refuse config that names one that does not exist."""
    checks = load_query_files("checks", config.checks, CheckHeader, drafts)
    for name in [*config.params, *(waiver.check for waiver in config.waiver if waiver.check != COVERAGE)]:
        if name not in checks:
            raise UsageError(f"{config.file}: there is no check `{name}`", suggestion(name, list(checks)))
    for name, params in config.params.items():
        try:
            checks[name].params(params)
        except UsageError as error:
            raise UsageError(f"{config.file}: {error.message}", error.remedy) from None
    return checks


def select_checks(checks: dict[str, Check], patterns: Sequence[str]) -> list[Check]:
    """Choose by id, area or glob; with no pattern, all of them."""

    def matches(check_id: str, pattern: str) -> bool:
        return fnmatchcase(check_id, pattern) or check_id.startswith(f"{pattern.rstrip('/')}/")

    for pattern in patterns:
        if not any(matches(check_id, pattern) for check_id in checks):
            raise UsageError(f"there is no check `{pattern}`", suggestion(pattern, list(checks)))
    return [check for check in checks.values() if not patterns or any(matches(check.id, p) for p in patterns)]
