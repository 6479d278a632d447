"""A store as of one snapshot, opened once and shared by every page and every visitor."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from functools import partial
from typing import Any, TypeVar, cast

import polars as pl
import streamlit as st

from trueup.api import Analysis
from trueup.changes.between import between
from trueup.changes.compare import Comparison
from trueup.checks.catalogue import Check
from trueup.checks.counts import Standing
from trueup.checks.findings import Finding
from trueup.checks.judgement import Judgement
from trueup.checks.source_states import SourceState, source_states
from trueup.config.model import Config
from trueup.evidence.tables import Evidence
from trueup.reports.constants import Ledger
from trueup.store.database import Record
from trueup.store.folder import Snapshot, Store
from trueup.tables.results import Result

T = TypeVar("T")
MAX_ANSWERS = 256
MAX_VIEWS = 4


class View:
    """Answers are remembered and shared, so a page must not change what it is given."""

    def __init__(self, store: Store, snapshots: list[Snapshot], config: Config, newest: bool) -> None:
        self.store, self.snapshots, self.config, self.newest = store, snapshots, config, newest
        self.snapshot = snapshots[-1]
        self._judged_at = self.now
        self._analysis = Analysis(snapshots, self._judged_at, config)
        self._lock, self._answers_lock = threading.RLock(), threading.Lock()
        self._answers: dict[Hashable, Any] = {}
        self._judgement: Judgement | None = None
        self.checks = self._analysis.checks
        self.sources: list[SourceState] = source_states(self._analysis.db)

    @property
    def now(self) -> datetime:
        """The newest snapshot is judged by the clock, so that a dead collector shows as stale."""
        return self.store.now() if self.newest else self.snapshot.taken_at

    @contextmanager
    def analysis(self) -> Iterator[Analysis]:
        """Borrow the API. Its connection serves one thread at a time."""
        with self._lock:
            yield self._analysis

    def cached(self, key: Hashable, work: Callable[[Analysis], T]) -> T:
        """Work something out once for this snapshot."""

        def borrowing() -> T:
            with self.analysis() as analysis:
                return cast(T, self._answers[key]) if key in self._answers else work(analysis)

        return self.apart(key, borrowing)

    def apart(self, key: Hashable, work: Callable[[], T]) -> T:
        """As `cached`, for slow work that opens the store itself, and so keeps no other visitor waiting."""
        with self._answers_lock:
            if key in self._answers:
                self._answers[key] = self._answers.pop(key)
                return cast(T, self._answers[key])
        answer = work()
        with self._answers_lock:
            self._answers[key] = answer
            if len(self._answers) > MAX_ANSWERS:
                del self._answers[next(iter(self._answers))]
        return answer

    def private(self) -> Analysis:
        """The same snapshot on its own connection, for what a visitor writes. Use it in a `with` block."""
        return Analysis(self.snapshots, self._judged_at, self.config)

    def comparison(self, earlier: Snapshot, later: Snapshot, *, look_back: bool = True) -> Comparison:
        opener = partial(Analysis, config=self.config)
        return self.apart(
            ("changes", earlier, later, look_back),
            lambda: between(self.store, opener, earlier.id, later.id, look_back=look_back),
        )

    def rows(self, query: str, /, **params: Any) -> list[Record]:
        """Run SQL that ships with trueup. A visitor's goes to the sandbox, through `private`."""
        return self.cached(("rows", query, repr(params)), lambda a: a.db.rows(query, params))

    def frame(self, query: str, /, **params: Any) -> pl.DataFrame:
        return self.cached(("frame", query, repr(params)), lambda a: a.sql(query, **params))

    def evidence(self, name: str, /, env: str | None = None, **params: Any) -> Evidence:
        """Its `.frame` runs a query, so take that from `evidence_frame`."""
        return self.cached(("evidence", name, env, repr(params)), lambda a: a.evidence(name, env, **params))

    def evidence_frame(self, name: str, /, env: str | None = None, **params: Any) -> pl.DataFrame:
        key = ("evidence frame", name, env, repr(params))
        return self.cached(key, lambda _: self.evidence(name, env, **params).frame)

    @property
    def judgement(self) -> Judgement:
        if self._judgement is None:
            with st.spinner("Running the checks"), self.analysis() as analysis:
                self._judgement = analysis.judge()
        return self._judgement

    @property
    def results(self) -> dict[str, Result]:
        """Every verdict, by its id."""
        return self.cached("results", lambda _: {result.id: result for result in self.judgement.results})

    @property
    def standing(self) -> Standing:
        return self.cached("standing", lambda _: Standing.of(self.judgement.results))

    @property
    def ledger(self) -> Ledger:
        return self.cached("ledger", lambda analysis: Ledger.of(analysis.db, self.judgement.results))

    def whole(self, finding: Finding) -> Finding:
        """The same finding with the failures that a filter hides, on which its owner depends."""
        by_cause = self.cached(
            "by cause", lambda _: {one.lead.finding_key: one for one in self.standing.findings}
        )
        return by_cause.get(finding.lead.finding_key, finding) if finding.lead.verdict == "fail" else finding

    def check_of(self, result: Result) -> Check:
        """The check that gave this verdict, whether or not `checks` lists it."""
        return next(run.check for run in self.judgement.runs if run.check.id == result.check_id)

    def is_current(self) -> bool:
        """False once the clock could change a verdict: a source went stale, or a waiver's day ended."""
        judged = self._judged_at
        changes = [source.attempt.captured_at + self.config.max_age for source in self.sources]
        changes.append(datetime.combine(judged.date() + timedelta(days=1), time()))
        return not any(judged <= change < self.now for change in changes)


def open_view(store: Store, snapshots: list[Snapshot], config: Config, newest: bool) -> View:
    """Open the last of `snapshots`. Pruning, or editing the config or a query of one's own, reopens it."""
    own = [path for folder in (*config.checks, *config.evidence) for path in folder.rglob("*.sql")]
    edits = [(path, path.stat().st_mtime_ns) for path in own if path.is_file()]
    key = repr((store.folder.absolute(), [snapshot.id for snapshot in snapshots], config, edits, newest))
    return _shared(key, lambda: View(store, snapshots, config, newest))


@st.cache_resource(max_entries=MAX_VIEWS, validate=View.is_current, show_spinner=False)
def _shared(key: str, _open: Callable[[], View]) -> View:
    return _open()
