"""What the formats for CI share."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from trueup.checks.judgement import Judgement
from trueup.reports.text import printable
from trueup.tables.results import Result


def repository_path(judgement: Judgement, result: Result) -> str | None:
    """The file from the root of its git checkout, which is how a forge names it."""
    if not result.path:
        return None
    return posixpath.normpath(judgement.subfolders.get(result.repo or "", "") + result.path)


def label(result: Result) -> str:
    return printable(f"{result.env}: {result.subject}" if result.env else result.subject)


def description(result: Result) -> str:
    named = (
        ("Declared", result.declared),
        ("Observed", result.observed),
        ("Team", result.team),
        ("Fix", result.fix),
        ("Confirm", result.confirm),
    )
    lines = [f"{label(result)}: {result.message}", *(f"{name}: {text}" for name, text in named if text)]
    return "\n".join(map(printable, lines))


def troubles(judgement: Judgement) -> Iterator[tuple[str, str]]:
    """Each thing that keeps the run from being green whatever the findings, and why."""
    named = [(source.id, source.problem) for source in judgement.sources if source.problem]
    named += [(gap["source"], f"{gap['path']}: {gap['reason']}") for gap in judgement.gaps]
    named += [(run.check.id, run.error) for run in judgement.runs if run.error]
    if judgement.unjudged:
        named.append(("trueup", judgement.unjudged))
    return ((printable(name), printable(why)) for name, why in named)


def unknowns(judgement: Judgement) -> Iterator[tuple[str, str]]:
    """Each check with unknowns, their count and their commonest reason."""
    for run in judgement.runs:
        if reasons := Counter(result.message for result in run.results if result.verdict == "unknown"):
            yield run.check.id, printable(f"{reasons.total():,} unknown: {reasons.most_common(1)[0][0]}")


def conclusion(outcome: tuple[int, str]) -> str:
    status, reason = outcome
    return f"{reason[0].upper()}{reason[1:]} (exit status {status})."
