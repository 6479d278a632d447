"""Turn findings into a patch for `git apply`. Nothing is written."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from trueup.checks.source_states import source_states
from trueup.collectors.git.commands import git
from trueup.errors import UsageError
from trueup.fix.retuning import Retuning
from trueup.fix.sizing import DEFAULTS, Boots, DeclaredProbe, Edits, Place, Sizing
from trueup.fix.text import NoSafePatch, difference, edited, safe_context
from trueup.store.database import Database, Record
from trueup.store.params import params_of
from trueup.tables.results import Result

DELAYED = "probes/delay-hides-boot"
OVERSIZED = "probes/startup-budget-oversized"
TIGHT = "probes/startup-budget-tight"
# In the order of patching: a budget is sized for the delay that it will have.
STALE = ("constants/outgrown", "constants/oversized")
FIXABLE = (DELAYED, TIGHT, OVERSIZED, *STALE)

_SETTINGS = """
SELECT
    s.*, coalesce(m.env, s.env) AS applies_in, m.ambiguity,
    subject_of(coalesce(m.namespace, s.namespace), s.workload_kind, s.workload, s.container) AS subject
FROM probe_settings AS s
LEFT JOIN declared_matches AS m
    ON s.source = m.declared_source AND s.env IS NOT DISTINCT FROM m.declared_env
    AND s.namespace IS NOT DISTINCT FROM m.declared_namespace
    AND s.workload_kind = m.kind AND s.workload = m.name AND s.root IS NOT DISTINCT FROM m.root
ORDER BY applies_in, subject, s.root
"""
_HIDDEN = "SELECT source, path FROM unread WHERE gap UNION SELECT source, path FROM unrendered ORDER BY path"


@dataclass
class Patch:
    """`changes` says what is in `text`, and `refusals` has the findings left out, by reason."""

    text: str = ""
    # What applies it. Git refuses a patch without context, unless it is told to expect that.
    command: str = "git apply"
    changes: list[str] = field(default_factory=list)
    refusals: dict[str, list[Result]] = field(default_factory=dict)


def patch_for(
    db: Database,
    results: Iterable[Result],
    checkouts: Mapping[str, Path] | None = None,
    *,
    record: bool = False,
) -> Patch:
    """Patch the failures among `results`. `checkouts` has the folder of each repository that has moved."""
    patch = Patch()
    failures = [result for result in results if result.verdict == "fail"]
    probes = _declared_probes(db)
    sizing = Sizing(probes, db.now.date(), params_of(OVERSIZED, db.config)["min_batches"])
    files = _Files(db, checkouts or {})
    startup = {(probe.env, probe.subject): probe for probe in probes if probe.type == "startup"}
    retuning = cache(partial(Retuning, db, record=record))
    edits: Edits = {}
    for result in sorted(failures, key=lambda r: (*FIXABLE, r.check_id).index(r.check_id)):
        try:
            if not db.rows("FROM sources WHERE kind = 'repo' LIMIT 1"):
                raise NoSafePatch("no repository was scanned. Scan the one that declares this workload")
            if result.check_id in STALE:
                planned = retuning().plan(result)
            else:
                planned = _plan(result, startup.get((result.env, result.subject)), sizing, edits)
            files.check(planned)
            edits |= planned
        except NoSafePatch as reason:
            patch.refusals.setdefault(str(reason), []).append(result)
    files.write_into(patch, edits)
    return patch


def advise_patches(db: Database, results: Iterable[Result]) -> None:
    """Have each finding that `trueup fix` can patch say so."""
    failures = [result for result in results if result.check_id in FIXABLE and result.verdict == "fail"]
    if not failures or not db.rows("FROM sources WHERE kind = 'repo'"):
        return
    # Findings in several repositories are patched one repository at a time.
    for repo in {result.repo for result in failures}:
        own = [result for result in failures if result.repo == repo]
        with suppress(UsageError):
            refused = {result.id for some in patch_for(db, own).refusals.values() for result in some}
            for result in own:
                if result.id not in refused:
                    result.fix = f"{result.fix} `trueup fix` prints the patch."


def _plan(result: Result, probe: DeclaredProbe | None, sizing: Sizing, edits: Edits) -> Edits:
    if result.check_id not in FIXABLE:
        raise NoSafePatch(f"only findings of {', '.join(FIXABLE)} have a patch")
    if probe is None:
        raise NoSafePatch(
            "no scanned repository declares a startup probe for it. Add one: a liveness or readiness probe "
            "also acts after the start, so it is not patched. If it has one, scan its manifests, or see "
            "in the table `workload_copies` whether its file was passed over"
        )
    if result.check_id != DELAYED:
        return sizing.resize(probe, edits, lower=result.check_id == OVERSIZED)
    if not probe.values["initialDelaySeconds"] or not (result.declared or "").startswith("startup"):
        raise NoSafePatch("the delay is not the startup probe's, and may be a warm-up; change it by hand")
    return {} if probe.places.get("initialDelaySeconds") in edits else sizing.drop_delay(probe, edits)


def _declared_probes(db: Database) -> list[DeclaredProbe]:
    probes: dict[tuple[object, ...], DeclaredProbe] = {}
    for row in db.rows(_SETTINGS):
        env, subject, name = row["applies_in"], row["subject"], row["field"]
        key = (row["source"], row["root"], env, subject, row["type"])
        probe = probes.setdefault(key, DeclaredProbe(env, subject, row["type"], row["ambiguity"]))
        if name in DEFAULTS and row["value"].isdecimal():
            probe.values[name] = int(row["value"]) or DEFAULTS[name]
            if row["path"] and row["line"]:
                probe.places[name] = Place(row["source"], row["path"], row["line"], name)
    live = {(row["env"], row["subject"]): row for row in db.rows("FROM budget_evidence")}
    sources = source_states(db)
    health = {s.attempt.env: s.status for s in sources if s.attempt.kind == "cluster"}
    health |= {s.attempt.env: s.status for s in sources if s.attempt.kind == "cluster" and s.status != "ok"}
    for probe in probes.values():
        row_key = probe.env, probe.subject
        probe.doubt = probe.doubt or _doubt(probe, live.get(row_key), health.get(probe.env))
        if not probe.doubt:
            row = live[row_key]
            probe.boots = Boots(
                thin=row["thin"],
                slowest_s=row["slowest_s"],
                needed_s=row["needed_s"],
                killed=bool(row["kill_blocks_reduction"]),
            )
    return list(probes.values())


def _doubt(probe: DeclaredProbe, live: Record | None, health: str | None) -> str | None:
    if health is None:
        return "no cluster was read, and another environment's boots never stand in"
    if health in ("failed", "stale"):
        return f"the cluster source is {health}"
    if live is None:
        return "declared, but not seen running"
    running = live["type"], live["failure_threshold"], live["initial_delay_s"], live["period_s"]
    if running != (probe.type, *probe.values.values()):
        return "git holds another probe than the cluster; roll it out and scan again"
    return None if live["batches"] else "no usable boot"


class _Files:
    """The files to patch, as they are now."""

    def __init__(self, db: Database, checkouts: Mapping[str, Path]) -> None:
        repos = db.rows("SELECT source, target, location FROM sources WHERE kind = 'repo'")
        self._folders = {r["source"]: checkouts.get(r["target"], Path(r["location"])) for r in repos}
        self._hidden = db.rows(_HIDDEN)
        self._checked: Edits = {}

    def _hidden_heir(self, source: str, path: str) -> str | None:
        """Something unread that may inherit the file. A Helm chart reads only its own folder."""
        for hidden in (str(row["path"]) for row in self._hidden if row["source"] == source):
            folder = self._folders[source] / hidden
            chart = (folder / "Chart.yaml").is_file() and not any(folder.glob("[kK]ustomization*"))
            if not chart or Path(path).is_relative_to(hidden):
                return hidden
        return None

    def check(self, edits: Edits) -> None:
        for place, edit in edits.items():
            if hidden := self._hidden_heir(place.source, place.path):
                raise NoSafePatch(f"{hidden} was not read or rendered, and may inherit {place}; see `unread`")
            if self._checked.get(place) != edit:
                try:
                    edited(self._read(place.source, place.path), edit)
                except NoSafePatch as reason:
                    raise NoSafePatch(f"{place}: {reason}") from None
                self._checked[place] = edit

    def write_into(self, patch: Patch, edits: Edits) -> None:
        if len({place.source for place in edits}) > 1:
            raise UsageError(
                "the findings lie in several repositories", "Name those of one; `trueup check` has ids."
            )
        by_file: dict[tuple[str, str], list[Place]] = defaultdict(list)
        for place in sorted(edits):
            by_file[place.source, place.path].append(place)
        for (source, path), places in by_file.items():
            before = after = self._read(source, path)
            for place in places:
                edit = edits[place]
                after, commented = edited(after, edit)
                note = f" (no comment fits here: {edit.comment})" if edit.comment and not commented else ""
                patch.changes.append(f"{place}: {edit.field} {edit.old} -> {edit.new}{note}")
            context = safe_context(before, after)
            patch.text += difference(self._from_the_top(source, path), before, after, context)
            if not context:
                patch.command = "git apply --unidiff-zero"

    def _read(self, source: str, path: str) -> str:
        file = self._folders[source] / path
        if not file.resolve().is_relative_to(self._top(source)):
            raise NoSafePatch("the file lies outside the checkout")
        try:
            return file.read_bytes().decode()
        except OSError as error:
            raise NoSafePatch(
                f"cannot open {file} ({error.strerror}); if it has moved, give --repo"
            ) from None
        except UnicodeDecodeError:
            raise NoSafePatch("the file is not UTF-8, so git cannot patch it as text") from None

    def _top(self, source: str) -> Path:
        folder = self._folders[source]
        # A checkout that ignores the folder merely encloses it, as a home folder under git may.
        tracked = git(folder, "ls-files", "--", ".")
        top = tracked and git(folder, "rev-parse", "--show-toplevel")
        return (Path(top.removesuffix("\n")) if top else folder).resolve()

    def _from_the_top(self, source: str, path: str) -> str:
        return (self._folders[source] / path).resolve().relative_to(self._top(source)).as_posix()
