"""A judgement as Markdown for a pull-request comment."""

from trueup.checks.counts import Tally
from trueup.checks.findings import Finding, findings
from trueup.checks.judgement import Judgement
from trueup.reports.gate import conclusion, label, repository_path, troubles, unknowns
from trueup.reports.terminal import tally
from trueup.reports.text import markdown

# Characters for the findings and for each other list, which together stay within GitHub's 65,536.
_FINDINGS_ROOM, _LIST_ROOM = 30_000, 5_500


def as_comment(judgement: Judgement, outcome: tuple[int, str], *, everything: bool) -> str:
    def listed(items: list[str], room: int = _LIST_ROOM) -> str:
        kept: list[str] = []
        for item in items:
            room -= len(item) + 3
            if room < 0 and not everything:
                kept.append(f"and {len(items) - len(kept):,} more; `--all` shows them.")
                break
            kept.append(item)
        return "\n".join(f"- {item}" for item in kept)

    results = judgement.results
    counts = Tally.of(results).by_verdict
    parts = [
        "<!-- trueup:report -->\n## trueup",
        f"**{_text(conclusion(outcome))}**",
        ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in ("fail", "pass", "unknown", "waived"))
        + f". Snapshot {judgement.snapshot}.",
    ]
    if unseen := [_text(f"{name}: {why}") for name, why in troubles(judgement)]:
        parts += ["### Not seen", listed(unseen)]
    if new := findings(filter(judgement.is_new, results)):
        heading = "### Findings" if judgement.known is None else "### New findings"
        parts += [heading, listed([_finding(judgement, finding) for finding in new], _FINDINGS_ROOM)]
    folded = {
        "Known from the baseline": [
            f"{r.check_id} {label(r)}" for r in results if r.verdict == "fail" and not judgement.is_new(r)
        ],
        "Checks with unknowns": [f"{name}: {why}" for name, why in unknowns(judgement)],
        "Waived": [f"{r.check_id} {label(r)}: {r.waiver}" for r in results if r.verdict == "waived"],
        "Not run": [f"{run.check.id}: add {run.not_run}" for run in judgement.runs if run.not_run],
        "Checks": [
            "; ".join(filter(None, (f"{run.check.id}: {tally(run)}", run.totals)))
            for run in judgement.runs
            if run.results
        ],
    }
    parts += [
        f"<details><summary>{title} ({len(items):,})</summary>\n\n"
        f"{listed([*map(_text, items)])}\n\n</details>"
        for title, items in folded.items()
        if items
    ]
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    """A word joiner keeps `@name` from notifying anyone."""
    return markdown(text).replace("@", "@&#8288;")


def _finding(judgement: Judgement, finding: Finding) -> str:
    lead, others = finding.lead, len(finding.results) - 1
    path = repository_path(judgement, lead)
    named = (
        ("At", f"{path}:{lead.line}" if path and lead.line else path),
        ("Cause", f"{lead.cause} (shared by {others + 1:,})" if others else None),
        ("Team", lead.team),
        ("Fix", lead.fix),
    )
    head = f"**{_text(lead.check_id)}** ({lead.severity}) {_text(label(lead))}: {_text(lead.message)}"
    return "\n  - ".join([head, *(f"{name}: {_text(text)}" for name, text in named if text)])
