"""Blocks for a reader: a new one to paste, and what `fill` and `verify` did."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from trueup.errors import UsageError
from trueup.evidence.fill import Draft, fill_block
from trueup.evidence.measure import Measurement
from trueup.parsers.markers import CLOSER, find_blocks, with_bodies
from trueup.reports.screen import Screen
from trueup.store.database import Database
from trueup.tables.evidence import EvidenceVerdict, State
from trueup.wording import counted

_STYLES = {"unchanged": "green", "moved": "cyan", "unmeasurable": "yellow"}
_CHANGES_SHOWN = 5


def new_block(db: Database, name: str, env: str | None, holds: str | None, params: Mapping[str, Any]) -> str:
    return measured_block(db, name, env, holds, params)[0]


def measured_block(
    db: Database, name: str, env: str | None, holds: str | None, params: Mapping[str, Any]
) -> tuple[str, Measurement]:
    """Return a filled block, and the reading that it was written from."""
    settings = {"env": env, "params": json.dumps(params) if params else None, "holds": holds}
    lines = [f"\n{key}: {' '.join(value.splitlines())}" for key, value in settings.items() if value]
    marker = f"{name}{''.join(lines)}" + ("\n" if lines else " ")
    if "-->" in marker:
        raise UsageError("a setting holds `-->`, which would end the marker", "Write it another way.")
    empty = f"<!-- trueup:evidence {marker}-->\n{CLOSER}\n"
    [block] = find_blocks(empty)
    body, _, reading = fill_block(db, block, "empty", "chart")
    assert reading, "an empty block is always measured"
    return with_bodies(empty, [(block, body)]), reading


def show_draft(draft: Draft, screen: Screen) -> None:
    for outcome in draft.outcomes:
        action = (f"{outcome.action:<11}", "dim" if outcome.action == "kept" else "green")
        note = f": {outcome.note}" if outcome.note else ""
        screen.line(action, f"{draft.path}:{outcome.line}  {outcome.name}{note}")
    for name in draft.charts:
        screen.line(("drew       ", "green"), name)
    if not draft.outcomes:
        screen.line(f"{draft.path} has no evidence block.")


def show_verdicts(verdicts: Sequence[EvidenceVerdict], status: int, everything: bool, screen: Screen) -> None:
    for verdict in verdicts:
        name = f"{verdict.name} ({verdict.env})" if verdict.env else verdict.name
        state = (f"{verdict.state:<14}", _STYLES.get(verdict.state, "bold red"))
        screen.line(state, (f"{verdict.path}:{verdict.line}", "bold"), f"  {name}")
        screen.line(" " * 14, verdict.detail)
        changes = verdict.changes or []
        shown = changes if everything else changes[:_CHANGES_SHOWN]
        for change in shown:
            screen.line((" " * 16 + change, "dim"))
        if more := len(changes) - len(shown):
            screen.line((f"{' ' * 16}and {counted(more, 'more row')} (--all)", "dim"))
    counts = Counter(verdict.state for verdict in verdicts)
    tally = ", ".join(f"{counts[state]} {state}" for state in get_args(State) if counts[state])
    if verdicts:
        screen.line()
    summary = f"{counted(len(verdicts), 'block')}: {tally}" if verdicts else "No evidence block found"
    screen.line((summary, "bold"), f" (exit status {status}).")
