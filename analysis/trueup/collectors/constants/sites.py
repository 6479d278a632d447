"""From the places where a file sets numbers to rows of `found_constants`.

A reader gives `Site`s. `constants_in` keeps those that tune something, and `date_constants` dates them.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from trueup.collectors.constants.comments import justification, remark
from trueup.collectors.constants.names import classify, default_unit, looks_secret
from trueup.collectors.constants.remarks import gives_a_reason, if_temporary
from trueup.tables.constants import ConstantKind, FoundConstant
from trueup.units import parse_quantity


@dataclass(frozen=True, slots=True, kw_only=True)
class Site:
    name: str
    line: int
    # As written: `30s`, or `5 * 60`, whose `value` the reader then gives.
    text: str
    value: float | None = None
    # Given where the syntax tells, as in `@Interval(5000)`. Otherwise they come from the name.
    kind: ConstantKind | None = None
    unit: str | None = None
    # Where the setting starts, if before `line`. A comment may stand above that.
    first_line: int | None = None
    service: str | None = None
    env: str | None = None
    workload: str | None = None
    container: str | None = None


def constants_in(sites: Iterable[Site], source: str, path: str, repo: str | None) -> Iterator[FoundConstant]:
    """The undated constants among one file's sites. `source` is the file's text."""
    lines = source.split("\n")
    seen: Counter[tuple[int, str]] = Counter()
    for site in sites:
        if site.value is None and not parse_quantity(site.text):
            continue
        comment, comment_line = justification(lines, site.line, site.first_line) or (None, None)
        kind = site.kind or classify(site.name)
        if not kind and (not comment or looks_secret(site.name)):
            continue
        kind = kind or "other"
        text = site.text if site.value is None else repr(site.value)
        quantity = parse_quantity(text, site.unit or default_unit(site.name, kind))
        seen[site.line, site.name] += 1
        if quantity and seen[site.line, site.name] == 1:
            words = remark(lines, site.line, site.first_line)
            yield FoundConstant(
                repo=repo,
                path=path,
                line=site.line,
                name=site.name,
                kind=kind,
                text=site.text,
                value=quantity.value,
                unit=quantity.unit,
                seconds=quantity.seconds,
                service=site.service,
                env=site.env,
                workload=site.workload,
                container=site.container,
                comment=comment,
                comment_line=comment_line,
                temporary=if_temporary(words),
                has_remark=gives_a_reason(words),
            )
