"""Find out whether a block's own SQL reads only git, though its tables also have live columns or rows."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from trueup.checks.source_states import SourceState
from trueup.store.database import Database
from trueup.store.sandbox import Answer, ask
from trueup.store.sql import identifier

_ONLY_DECLARED = re.compile(r"(?i)\bside\s*=\s*'declared'")


def unread_by(
    db: Database, query: str, params: Mapping[str, Any], answer: Answer, sources: list[SourceState]
) -> list[SourceState]:
    """Return the live sources, if they change neither the answer nor any column that the query names.

    The answer alone would not do: a count of faults is 0 with a healthy cluster, and with none.
    """
    git = [source.id for source in sources if source.attempt.kind in ("repo", "code")]
    live = [source for source in sources if source.id not in git]
    if not git or not live:
        return []
    with closing(db.limited_to(git)) as bare:
        if Counter(map(repr, ask(bare, query, params).rows)) != Counter(map(repr, answer.rows)):
            return []
        inputs = [_input(db, name, query) for name in db.named_in(query)]
        return live if all(db.rows(each) == bare.rows(each) for each in inputs) else []


def _input(db: Database, name: str, query: str) -> str:
    words, columns = set(re.findall(r"\w+", query.lower())), db.types_of(name)
    named = [identifier(column) for column in columns if column in words or "columns" in words]
    one_side = "side" in columns and _ONLY_DECLARED.search(query) and not words & {"or", "not", "live"}
    rows = f"{name} WHERE side = 'declared'" if one_side else name
    return f"SELECT count(*), sum(hash({', '.join(named) or '1'}))::VARCHAR FROM {rows}"
