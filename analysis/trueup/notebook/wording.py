"""A notebook's Markdown: tables, what was not seen, and the conclusion."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from trueup.checks.catalogue import Check
from trueup.checks.counts import Standing, Tally
from trueup.checks.findings import Finding
from trueup.checks.judgement import Judgement
from trueup.checks.run import CheckRun
from trueup.checks.source_states import HOW_TO_ADD, SourceState
from trueup.reports.names import places_of
from trueup.reports.sources import KIND_NAMES
from trueup.reports.tabular import as_markdown
from trueup.reports.text import markdown, printable
from trueup.store.sandbox import Answer
from trueup.tables.results import Result
from trueup.wording import counted, some_of

_WORST = 3
# The arguments of `trueup scan` that read each kind of source.
_SCAN_ARGUMENTS = {
    "repo": "PATH",
    "code": "PATH",
    "cluster": "--env ENV --dump FILE",
    "prometheus": "--env ENV --prometheus URL",
    "alertmanager": "--env ENV --alertmanager URL",
    "aws": "--config trueup.toml",
    "postgres": "--config trueup.toml",
    "redis": "--config trueup.toml",
    "health": "--config trueup.toml",
}


def table(answer: Answer, limit: int) -> str:
    rows = [
        tuple(f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else value for value in row)
        for row in answer.rows[:limit]
    ]
    shown = as_markdown(Answer(list(map(_label, answer.columns)), rows))
    return shown + (
        f"\nThe first {limit} of {len(answer.rows):,} rows.\n" if len(answer.rows) > limit else ""
    )


def _label(column: str) -> str:
    words = (f"{column[:-2]} (s)" if column.endswith("_s") else column).replace("_", " ")
    return words[:1].upper() + words[1:]


def unread(needs: Sequence[str], sources: Sequence[SourceState]) -> list[str]:
    """A sentence and a command for each need, such as `repo|cluster`, that no source meets."""
    said: dict[str, dict[str, None]] = {}
    for need in needs:
        kinds = [kind for kind in need.split("|") if kind in _SCAN_ARGUMENTS]
        tried = [source for source in sources if source.attempt.kind in kinds]
        if not kinds or any(source.attempt.status != "failed" for source in tried):
            continue
        arguments = _SCAN_ARGUMENTS[tried[0].attempt.kind if tried else kinds[0]]
        what = _trouble(tried[0]) if tried else f"No {KIND_NAMES[kinds[0]]} was read."
        if not tried and arguments.startswith("--config"):
            what += f" Add {HOW_TO_ADD[kinds[0]]}."
        said.setdefault(arguments, {})[what] = None
    return [
        f"{' '.join(what)} Run `trueup scan {arguments}` on this store." for arguments, what in said.items()
    ]


def _trouble(source: SourceState) -> str:
    return markdown(
        f"{source.id} ({source.status}): {(source.problem or source.attempt.detail).rstrip('.')}."
    )


def doubts(sources: Sequence[SourceState], needs: Sequence[str]) -> list[str]:
    kinds = {kind for need in needs for kind in need.split("|")}
    return [_trouble(source) for source in sources if source.status != "ok" and source.attempt.kind in kinds]


def findings_table(found: Sequence[Finding], checks: Mapping[str, Check]) -> Answer:
    rows = []
    for finding in found:
        lead = finding.lead
        rows.append(
            (lead.severity, _named(finding, checks), lead.message, len(finding.results), lead.location)
        )
    return Answer(["severity", "finding", "found", "places", "declared in"], rows)


def worst(results: list[Result], runs: list[CheckRun]) -> str:
    standing, checks = Standing.of(results), {run.check.id: run.check for run in runs}
    unseen = sum(bool(run.not_run) for run in runs)
    blind = f" **{unseen:,} of {counted(len(runs), 'check')} lacked a source,** as the conclusion explains."
    first = (
        f"1. **{markdown(_named(one, checks))}.** {_prose(one.lead.message.rstrip('.'))}."
        for one in standing.findings[:_WORST]
    )
    return "\n".join([f"{standing.headline()}{blind * bool(unseen)}\n", *first])


def _named(finding: Finding, checks: Mapping[str, Check]) -> str:
    return f"{checks[finding.lead.check_id].header.title}: {places_of(finding.results)}"


def _subject(result: Result) -> str:
    return f"{result.subject} in {result.env}" if result.env not in (None, result.subject) else result.subject


def conclusion(judgement: Judgement, results: list[Result], answers: Mapping[str, str]) -> str:
    """`answers` gives the label before "3 of 10" for each check that answers the question, foremost first."""
    standing = Standing.of(results)
    tally, found = standing.tally, standing.findings
    gaps = list(_gaps(judgement, results))
    if not tally.judged:
        parts = ["**No conclusion: nothing could be judged.**"]
        if not gaps:
            parts.append("What was read holds nothing that these checks look at.")
    elif tally.failing:
        shares = f"{tally.failing:,} of {counted(tally.judged, 'verdict')} fail{'s' * (tally.failing == 1)}"
        parts = [f"**{standing.headline()}** {shares}{f' ({tally.waived} waived)' * bool(tally.waived)}."]
    elif gaps:
        parts = [f"**No full answer.** Of what could be judged, {tally.passing:,} pass and none fails."]
    else:
        parts = [f"**Nothing fails:** {tally.passing:,} of {counted(tally.judged, 'verdict')} pass."]
    if found:
        failures = [result for finding in found for result in finding.results]
        lead = next((result for result in failures if result.check_id in answers), failures[0])
        said = f"{_subject(lead)}: {lead.message.rstrip('.')}. {lead.fix or ''}"
        parts.append(f"**Start with** {_prose(said.strip())} For its evidence: `trueup explain {lead.id}`.")
    if tally.judged:
        parts.append("\n".join(_share(check, words, results) for check, words in answers.items()))
    if gaps:
        parts += ["**Not seen:**", "\n".join(f"- {gap}" for gap in gaps)]
    return "\n\n".join(filter(None, parts))


def _share(check: str, words: str, results: list[Result]) -> str:
    tally = Tally.of([result for result in results if result.check_id == check])
    if not tally.judged:
        return f"- {words}: not judged."
    unknown = f" Another {tally.unknown:,} could not be judged." if tally.unknown else ""
    return f"- {words}: {tally.failing:,} of {tally.judged:,}.{unknown}"


def _prose(text: str) -> str:
    """Escape all but the `code spans`, inside which nothing is markup."""
    pieces = re.split(r"(?<!\S)(`[^`$]+`)(?!`)", printable(text))
    return "".join(piece if index % 2 else markdown(piece) for index, piece in enumerate(pieces))


def _gaps(judgement: Judgement, results: list[Result]) -> Iterator[str]:
    needs = [need for run in judgement.runs for need in run.check.header.needs]
    missing = unread(needs, judgement.sources)
    yield from missing
    for doubt in doubts(judgement.sources, needs):
        if not any(doubt in sentence for sentence in missing):
            yield f"{doubt} Run `trueup doctor`, then scan again."
    if unknown := [result for result in results if result.verdict == "unknown"]:
        checks = sorted({result.check_id for result in unknown})
        yield (
            f"{counted(len(unknown), 'verdict')} unknown, in {markdown(some_of(checks))}. "
            f"For the reason: `trueup explain {unknown[0].id}`."
        )
    if judgement.gaps:
        yield f"{counted(len(judgement.gaps), 'item')} could not be read: `trueup sql 'FROM unread'`."
