"""The Python API, on which the command line, the app and the notebooks are all built."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from trueup.checks.catalogue import load_checks, select_checks
from trueup.checks.judgement import Judgement, judge
from trueup.config.model import Config, load_config
from trueup.config.section import suggestion
from trueup.errors import UsageError
from trueup.evidence.tables import Evidence, measure
from trueup.measures.registry import builders
from trueup.store.database import Builder, Database, relation_names
from trueup.store.folder import Snapshot, Store
from trueup.store.frames import frame
from trueup.tables.schema import Row

if TYPE_CHECKING:
    import polars as pl

    from trueup.evidence.fill import Draft, Mode
    from trueup.evidence.measure import Measurement
    from trueup.reports.review.model import Review
    from trueup.tables.evidence import EvidenceVerdict


def _never_cached(build: Builder) -> Builder:
    """For a table that depends on which checks and evidence tables the user has."""

    def noted(db: Database) -> Iterable[Row]:
        db.memo.note("user SQL")
        return build(db)

    return noted


class Analysis:
    """A store as of one time. Snapshots taken after it was opened are not seen."""

    def __init__(
        self,
        snapshots: list[Snapshot],
        now: datetime,
        config: Config,
        *,
        only_newest_snapshot: bool = False,
        drafts: Sequence[Path] = (),
    ) -> None:
        self.checks = load_checks(config, drafts)
        self._open = partial(
            Database, snapshots, now=now, config=config, only_newest_snapshot=only_newest_snapshot
        )
        own: dict[str, Builder] = {
            "results": _never_cached(lambda _: self.judge().results),
            "evidence_verdicts": _never_cached(self._stored_blocks),
        }
        self.db = self._open(builders={**builders(), **own})
        self._blocks_db: Database | None = None
        self._judgements: dict[tuple[tuple[str, ...], ...], Judgement] = {}

    def sql(self, query: str, /, **params: Any) -> pl.DataFrame:
        """Run one SELECT. Keyword arguments fill `$name` parameters."""
        return frame(self.db, query, params)

    def tables(self) -> list[str]:
        return sorted(name for name in relation_names() if not name.startswith("internal."))

    def table(self, name: str) -> pl.DataFrame:
        if name not in relation_names():
            raise UsageError(f"there is no table `{name}`", suggestion(name, self.tables()))
        return self.sql(f"FROM {name}")

    def results(self) -> pl.DataFrame:
        """Return every verdict, passes too."""
        return self.table("results")

    def evidence(self, name: str, /, env: str | None = None, **params: Any) -> Evidence:
        """Measure an evidence table: `.frame` is its data, and `.markdown()` adds its provenance."""
        return measure(self.db, name, env, params)

    def evidence_block(
        self, name: str, /, env: str | None = None, holds: str | None = None, **params: Any
    ) -> str:
        """Return a filled block, markers and all, to paste into an ADR."""
        from trueup.evidence.report import new_block

        return new_block(self._for_blocks(), name, env, holds, params)

    def measured_block(
        self, name: str, env: str | None, holds: str | None, params: Mapping[str, Any]
    ) -> tuple[str, Measurement]:
        """Return `evidence_block`, and the reading behind it, which says whether the condition holds."""
        from trueup.evidence.report import measured_block

        return measured_block(self._for_blocks(), name, env, holds, params)

    def fill(self, *paths: str | Path, mode: Mode = "empty") -> list[Draft]:
        """Fill documents; `mode` may be `refresh` or `addendum`. If one cannot be, none is written."""
        from trueup.evidence.fill import draft

        documents = {os.path.realpath(path): Path(path) for path in paths}
        drafts = [draft(self._for_blocks(), path, mode) for path in documents.values()]
        for each in drafts:
            each.save()
        return drafts

    def verify(self, paths: Sequence[str | Path]) -> list[EvidenceVerdict]:
        """Measure again every block in these documents and folders."""
        from trueup.evidence.verify import verify_documents

        return list(verify_documents(self._for_blocks(), [Path(path) for path in paths]))

    def review(
        self, period: str | None = None, against: str | None = None, team: str | None = None
    ) -> Review:
        """Compare two periods. `trueup.reports.review.layout` writes the result as HTML or Markdown."""
        from trueup.reports.review.build import build_review

        return build_review(self.db, Analysis, period, against, team)

    def judge(self, checks: Sequence[str] = (), envs: Sequence[str] = ()) -> Judgement:
        key = (tuple(checks), tuple(envs))
        if key not in self._judgements:
            self._judgements[key] = judge(self.db, select_checks(self.checks, checks), tuple(envs))
        return self._judgements[key]

    def close(self) -> None:
        self.db.close()
        if self._blocks_db:
            self._blocks_db.close()

    def _stored_blocks(self, db: Database) -> Iterable[EvidenceVerdict]:
        from trueup.evidence.verify import verify_stored

        return verify_stored(self._for_blocks()) if db.rows("FROM internal.evidence_blocks LIMIT 1") else ()

    def _for_blocks(self) -> Database:
        """The same store without verdicts on blocks, so that one over `results` never rests on itself."""
        if self._blocks_db is None:
            checks = select_checks(self.checks, ())
            own: dict[str, Builder] = {
                "results": _never_cached(lambda db: judge(db, checks).results),
                "evidence_verdicts": _never_cached(lambda _: ()),
            }
            self._blocks_db = self._open(builders={**builders(), **own})
        return self._blocks_db

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


def config_for(store: Store, path: str | Path | None, check_folders: Sequence[Path] = ()) -> Config:
    """The demo's store carries its own config, so that a trueup.toml nearby does not apply to it."""
    own = store.config_file if store.config_file.exists() else None
    config = load_config(Path(path) if path else own)
    return config.model_copy(update={"checks": [*config.checks, *check_folders]})


def open_store(
    folder: str | Path,
    at: str | datetime | None = None,
    *,
    config: str | Path | None = None,
    check_folders: Sequence[Path] = (),
) -> Analysis:
    store = Store(Path(folder).expanduser())
    settings = config_for(store, config, check_folders)
    return Analysis(*store.as_of(at), settings)
