"""Measure a document's evidence again, and say whether it still holds."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from trueup.checks.waivers import apply_waivers
from trueup.collectors.git.files import list_files
from trueup.errors import SourceError, UsageError
from trueup.evidence.fill import read_document
from trueup.evidence.filling import Entry, read_filling
from trueup.evidence.measure import Measurement, source_key, take_reading
from trueup.evidence.request import read_request
from trueup.evidence.tables import Evidence
from trueup.parsers.markers import SUFFIXES, Block, BlockError, decoded, find_blocks
from trueup.reports.tabular import cell
from trueup.store.database import Database
from trueup.store.sandbox import Answer, ask_over
from trueup.tables.evidence import EvidenceVerdict, State
from trueup.wording import counted

_EDITED = "edited by hand: it differs from what was measured. Undo the edit, or fill it with --refresh."
_AGGREGATE = re.compile(
    r"(?i)\b(?:sum|count|count_if|min|max|avg|median|quantile\w*)\((?:[^()]|\([^()]*+\))*+\)"
    r"(?:\s*FILTER\s*\((?:[^()]|\([^()]*+\))*+\))?"
)
_MAX_TERMS = 4


def verify_documents(db: Database, paths: Sequence[Path]) -> Iterator[EvidenceVerdict]:
    for path in _documents(paths):
        try:
            blocks = find_blocks(decoded(read_document(path)))
        except UsageError as error:
            yield _invalid(str(path), error.line if isinstance(error, BlockError) else 1, str(error))
        else:
            yield from (verify_block(db, block, str(path)) for block in blocks)


def verify_stored(db: Database) -> Iterator[EvidenceVerdict]:
    for row in db.rows("FROM internal.evidence_blocks ORDER BY repo, path, line"):
        if row["problem"]:
            verdict = _invalid(row["path"], row["line"], row["problem"])
        else:
            block = Block(row["line"], row["marker"], row["body"], row["in_sentence"])
            verdict = verify_block(db, block, row["path"])
        yield replace(verdict, repo=row["repo"])


def exit_status(verdicts: Sequence[EvidenceVerdict]) -> int:
    states = {verdict.state for verdict in verdicts}
    if "invalid" in states:
        return 2
    if states & {"broken", "edited"}:
        return 1
    return 3 if not states or "unmeasurable" in states else 0


def verify_block(db: Database, block: Block, path: str) -> EvidenceVerdict:
    try:
        request = read_request(block)
    except UsageError as error:
        return _invalid(path, block.line, str(error))
    filling = read_filling(block.body, request.is_figure)
    then = filling.entries[-1] if filling.entries else None
    verdict = EvidenceVerdict(
        path=path,
        line=block.line,
        name=request.label,
        env=request.env,
        state="unmeasurable",
        detail="",
        holds=request.holds,
        filled_on=then.date if then else None,
    )
    if filling.edited:
        return replace(verdict, state="edited", detail=_EDITED)
    try:
        reading = take_reading(db, replace(request, chart=None))
    except SourceError as error:
        return replace(verdict, detail=str(error))
    except UsageError as error:
        return replace(verdict, state="invalid", detail=str(error))
    if reason := _unseen(reading.evidence, request.env, then) or _undecided(reading):
        return replace(verdict, detail=reason)
    return _compared(verdict, reading, then)


def _compared(verdict: EvidenceVerdict, reading: Measurement, then: Entry | None) -> EvidenceVerdict:
    if reading.holds is not False:
        if then is None:
            return replace(verdict, detail="it was never filled. Run `trueup evidence fill`.")
        if then.same_figures(reading.entry):
            return replace(verdict, state="unchanged", detail=f"the same figures as on {then.date}")
    was, now = _terms(reading, then)
    changes = list(_changes(then.rows, reading.entry.rows)) if then and not reading.request.is_figure else []
    state: State
    if reading.holds is False:
        state, words = "broken", f"{verdict.holds} does not hold"
    else:
        state, words = "moved", f"{verdict.holds} still holds" if verdict.holds else "it states no condition"
    if was and was == now:
        words += f": {now}, as on {verdict.filled_on}"
    elif was and now:
        words += f": {was} on {verdict.filled_on}, now {now}"
    elif now:
        words += f": now {now}"
    elif changes:
        words += f": {counted(len(changes), 'change')} since {verdict.filled_on}"
    return replace(verdict, state=state, detail=words, was=was, now=now, changes=changes)


def _unseen(evidence: Evidence, env: str | None, then: Entry | None) -> str | None:
    """Fewer rows for want of access must never look like a condition that holds."""
    db = evidence.db
    for source in evidence.needed:
        if source.problem:
            return f"{source.id}: {source.problem}"
    gaps = db.rows("FROM unread WHERE gap AND coalesce(env = $env, true) ORDER BY path", {"env": env})
    _, gaps = apply_waivers(db.config.waiver, [], gaps, db.now.date())
    for gap in gaps:
        if any(gap["source"] == source.id for source in evidence.needed):
            return f"{gap['source']} was read only in part: {gap['path']}: {gap['reason']}"
    have = Counter(source_key(source.attempt) for source in evidence.sources)
    for key, times in Counter(then.sources if then else ()).items():
        # A whole cluster stands in for any of its namespaces.
        whole = key.count("/") == 2 and have[key.rpartition("/")[0]]
        if have[key] < (times if key in ("repo", "code") else 1) and not whole:
            return f"a source that it was filled from is missing ({key}). Collect it, or fill with --refresh."
    return None


def _undecided(reading: Measurement) -> str | None:
    if not reading.evidence.answer.rows:
        return "the table is empty now, which shows nothing"
    if reading.holds is False:
        return None
    if reading.request.holds and reading.holds is None:
        if reading.evidence.at_most:
            return f"{reading.request.holds} needs an upper bound, and its counts are only lower bounds"
        return f"{reading.request.holds} is NULL now, which shows nothing"
    if all(value is None for row in reading.shown.rows for value in row):
        return "every figure is NULL now, which shows nothing"
    return None


def _terms(reading: Measurement, then: Entry | None) -> tuple[str | None, str | None]:
    """What the condition reads, by the document's figures and by today's."""
    request, answer = reading.request, reading.evidence.answer
    if request.is_figure:
        return then.rows[1][0] if then else None, reading.entry.rows[1][0]
    condition = request.holds or ""
    terms = list(dict.fromkeys(_AGGREGATE.findall(condition)))
    if not terms and len(answer.rows) == 1:
        terms = [column for column in answer.columns if column in re.findall(r"\w+", condition)]
    terms = terms[:_MAX_TERMS]

    def read(table: Answer) -> str | None:
        listed = ", ".join(f"t{index} := {term}" for index, term in enumerate(terms))
        try:
            found = ask_over(reading.evidence.db, table, f"struct_pack({listed})", reading.evidence.params)
        except UsageError:
            # The document may leave out a column that the condition reads.
            return None
        values = [cell(value) or "NULL" for row in found[:1] for value in row.values()]
        return ", ".join(f"{term} = {value}" for term, value in zip(terms, values, strict=False))

    if not terms:
        return None, None
    return read(_typed(then, answer)) if then and then.rows else None, read(answer)


def _typed(then: Entry, now: Answer) -> Answer:
    """Read the document's cells as numbers and truth values where today's are."""
    records = now.records()
    columns, *rows = then.rows
    likes = [next((row[name] for row in records if row.get(name) is not None), "") for name in columns]
    return Answer(columns, [tuple(map(_like, row, likes)) for row in rows])


def _like(shown: str, like: Any) -> Any:
    if not shown:
        return None
    if isinstance(like, bool):
        return shown == "true"
    if isinstance(like, int | float | Decimal):
        try:
            return float(shown.replace(",", ""))
        except ValueError:
            return None
    return shown


def _changes(then: list[list[str]], now: list[list[str]]) -> Iterator[str]:
    if then[:1] != now[:1]:
        yield f"the columns are now {', '.join(now[0])}"
        return
    columns, old, new = now[0], then[1:], now[1:]
    # Rows are known by the fewest leading columns that tell them apart.
    width = next(
        (w for w in range(len(columns)) if all(len({tuple(r[:w]) for r in t}) == len(t) for t in (old, new))),
        len(columns),
    )
    before, after = ({tuple(row[:width]): row for row in table} for table in (old, new))
    for key in {**after, **before}:
        name = f"{' '.join(filter(None, key))}: " if any(key) else ""
        if key not in before or key not in after:
            row = after.get(key) or before[key]
            rest = ", ".join(f"{c} {v}" for c, v in zip(columns[width:], row[width:], strict=False) if v)
            yield f"{name}{'new' if key in after else 'gone'}" + (f" ({rest})" if rest else "")
        elif before[key] != after[key]:
            cells = zip(columns, before[key], after[key], strict=False)
            yield name + ", ".join(f"{c} {a or 'NULL'} -> {b or 'NULL'}" for c, a, b in cells if a != b)


def _documents(paths: Sequence[Path]) -> list[Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist", "Give a Markdown file, or a folder of them.")
        inside = [path]
        if path.is_dir():
            try:
                inside = [path / name for name in list_files(path) if name.lower().endswith(SUFFIXES)]
            except SourceError:
                inside = []
        for document in inside:
            found.setdefault(os.path.realpath(document), document)
    return list(found.values())


def _invalid(path: str, line: int, problem: str) -> EvidenceVerdict:
    return EvidenceVerdict(path=path, line=line, name="marker", state="invalid", detail=problem)
