"""Narrow a judgement to some environments, services and teams, and mark the failures in a baseline."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from trueup.checks.faults import Fault
from trueup.checks.judgement import Judgement
from trueup.checks.run import CheckRun
from trueup.checks.source_states import missing_sources
from trueup.config.section import suggestion
from trueup.errors import UsageError
from trueup.tables.results import UNOWNED, Result

MAX_BASELINE_BYTES = 256 * 2**20
_COMMAND = "trueup scan --format json > FILE"
_REMEDY = f"Write one with `{_COMMAND}`."


def _keeping(judgement: Judgement, wanted: Callable[[Result], bool]) -> Judgement:
    # Totals were summed over every subject, so they no longer apply.
    runs = [
        run if run.error else replace(run, results=list(filter(wanted, run.results)), totals=None)
        for run in judgement.runs
    ]
    hidden = sum(result.verdict == "fail" and not wanted(result) for result in judgement.results)
    return replace(judgement, runs=runs, hidden=judgement.hidden + hidden)


def within(judgement: Judgement, envs: Sequence[str]) -> Judgement:
    """Keep these environments, and what belongs to none, such as code. Given none, keep everything."""
    if not envs:
        return judgement
    here = (None, *envs)
    sources = [source for source in judgement.sources if source.attempt.env in here]
    kept = _keeping(judgement, lambda result: result.env in here)
    return replace(
        kept,
        # As when only these environments are judged, a check does not run on another one's sources.
        runs=[
            CheckRun(run.check, not_run=missing)
            if (missing := missing_sources(run.check.header, sources))
            else run
            for run in kept.runs
        ],
        sources=sources,
        unread=[row for row in judgement.unread if row["env"] in here],
        gaps=[row for row in judgement.gaps if row["env"] in here],
    )


def narrow(judgement: Judgement, services: Sequence[str] = (), teams: Sequence[str] = ()) -> Judgement:
    """Sources, gaps and broken checks stay, since they may hide anyone's failures."""
    if not services and not teams:
        return judgement
    wanted_teams = {team.casefold() for team in teams}

    def team_of(result: Result) -> str:
        return (result.team or UNOWNED).casefold()

    def wanted(result: Result) -> bool:
        return (not services or result.service in services) and (not teams or team_of(result) in wanted_teams)

    narrowed = _keeping(judgement, wanted)
    everything, kept = judgement.results, narrowed.results
    unmatched = []
    for flag, names, name_of in (
        ("--service", services, lambda result: result.service or ""),
        ("--team", sorted(wanted_teams), team_of),
    ):
        known = sorted(set(map(name_of, everything)) - {""})
        for name in names:
            if not any(name_of(result) == name and result.verdict != "unknown" for result in kept):
                hint = "" if name in known else f" ({suggestion(name, known).rstrip('.')})"
                unmatched.append(f"{flag} {name}{hint}")
    return replace(narrowed, unmatched=tuple(unmatched))


@dataclass(frozen=True)
class Baseline:
    path: Path
    # By the id of each failure.
    faults: dict[str, Fault]
    predates_keys: bool

    def advice(self, judgement: Judgement) -> str | None:
        """Say so if it lacks keys, as it also does for a check that has gained them since."""
        keyed = (self.faults.get(result.id) for result in judgement.results if result.fault_keys is not None)
        if self.predates_keys or any(fault and fault.keys is None for fault in keyed):
            return (
                f"the baseline {self.path} lacks fault keys, so it matches by id and may hide a different or "
                f"worse fault. Write it again with `{_COMMAND}`."
            )
        return None


def read_baseline(path: Path) -> Baseline:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BASELINE_BYTES + 1)
        if len(data) > MAX_BASELINE_BYTES:
            raise UsageError(f"the baseline {path} is over 256 MiB", _REMEDY)
        failures = [result for result in json.loads(data)["results"] if result["verdict"] == "fail"]
        faults = TypeAdapter(dict[str, Fault]).validate_python(
            {
                each["id"]: {
                    "keys": each.get("fault_keys"),
                    "size": each.get("fault_size"),
                }
                for each in failures
            }
        )
        return Baseline(path, faults, predates_keys=any("fault_keys" not in each for each in failures))
    except OSError as error:
        raise UsageError(f"cannot read the baseline {path}: {error.strerror}", _REMEDY) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageError(f"the baseline {path} is not a JSON report of trueup", _REMEDY) from None


def with_baseline(judgement: Judgement, baseline: Baseline | None) -> Judgement:
    """A failure that goes beyond the baseline's is new, and its message says how."""
    if baseline is None:
        return judgement
    known, earlier = set(), baseline.faults

    def marked(result: Result) -> Result:
        if result.verdict != "fail" or result.id not in earlier:
            return result
        if news := Fault.of(result).beyond(earlier[result.id]):
            return replace(result, message=f"{result.message} (since the baseline, {news})")
        known.add(result.id)
        return result

    runs = [replace(run, results=list(map(marked, run.results))) for run in judgement.runs]
    return replace(judgement, runs=runs, known=frozenset(known))
