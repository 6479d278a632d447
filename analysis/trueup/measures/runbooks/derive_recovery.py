"""Each recovery objective beside the latest drill of it."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta

from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.runbooks import RecoveryDrill, RecoveryObjective, RecoveryProof

_CONFIG = "trueup.toml"
_FILLER = {"the", "a", "of", "and", "restore", "recovery", "drill", "test", "failover", "loss", "lost"}


@derives(RecoveryProof)
def recovery_proofs(db: Database) -> Iterator[RecoveryProof]:
    query = "SELECT DISTINCT * EXCLUDE (source, snapshot) FROM {} ORDER BY ALL"
    objectives = [RecoveryObjective(**row) for row in db.rows(query.format("recovery_objectives"))]
    drills = [RecoveryDrill(**row) for row in db.rows(query.format("recovery_drills"))]
    drills += [
        RecoveryDrill(
            repo=None, path=_CONFIG, scope=one.of, held_on=one.on, rto_s=_s(one.rto), rpo_s=_s(one.rpo)
        )
        for one in db.config.runbooks.drill
    ]
    today = db.rows("SELECT as_of()::DATE AS today")[0]["today"]
    tied: list[list[RecoveryDrill]] = [[] for _ in objectives]
    loose = []
    for drill in (one for one in drills if one.held_on <= today):
        tested = _tested(drill, objectives)
        for index in tested:
            tied[index].append(drill)
        if not tested or not drill.scope:
            loose.append(drill)
    for objective, own in zip(objectives, tied, strict=True):
        proof = RecoveryProof(**asdict(objective))
        if own:
            last = max(own, key=lambda one: (one.held_on, _measured(one, objective) or -1))
            proof.held_on, proof.recorded_in = last.held_on, _place(last)
            proof.measured_s = _measured(last, objective)
        elif others := [one for one in loose if one.repo in (None, objective.repo)]:
            proof.other_drill = _place(max(others, key=lambda one: one.held_on))
        yield proof


def _tested(drill: RecoveryDrill, objectives: list[RecoveryObjective]) -> list[int]:
    """By its row, its document's path, what it names, or as the only thing that its document recovers."""
    reachable = {at: one for at, one in enumerate(objectives) if drill.repo in (None, one.repo)}
    beside = {at: one for at, one in reachable.items() if one.path == drill.path}
    words = _words(drill.scope)
    return (
        [at for at, one in beside.items() if one.line == drill.line]
        or [at for at, one in reachable.items() if drill.scope == one.path]
        or [at for at, one in reachable.items() if words and _words(one.scope) == words]
        or [at for at, one in (beside or reachable).items() if set() < _words(one.scope) <= words]
        or (list(beside) if not words and len({one.scope for one in beside.values()}) == 1 else [])
    )


def _words(scope: str) -> set[str]:
    return set(re.findall(r"\w+", scope.lower())) - _FILLER


def _measured(drill: RecoveryDrill, objective: RecoveryObjective) -> float | None:
    return drill.rto_s if objective.objective == "RTO" else drill.rpo_s


def _place(drill: RecoveryDrill) -> str:
    return f"{drill.path}:{drill.line}" if drill.line else drill.path


def _s(span: timedelta | int | None) -> float | None:
    return span.total_seconds() if isinstance(span, timedelta) else span
