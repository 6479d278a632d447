"""What to call a finding and its owner, for a reader who knows no check by its id."""

from collections.abc import Iterable

from trueup.checks.findings import Finding
from trueup.checks.judgement import Judgement
from trueup.checks.source_states import SourceState
from trueup.tables.results import UNOWNED, Result
from trueup.wording import some_of

_MOST_USEFUL = {"repo": "a repository", "cluster": "a cluster", "prometheus": "Prometheus"}
# By the first part of a check's id.
_AREAS = {
    "alerts": "Alerts",
    "code": "Error handling",
    "constants": "Tuned values",
    "dashboards": "Dashboards",
    "delivery": "Event delivery",
    "docs": "Runbooks and decisions",
    "drift": "Drift from git",
    "environments": "Environments",
    "events": "Event publishing",
    "git": "Work that is not pushed",
    "gitops": "Argo CD",
    "metrics": "Metrics",
    "probes": "Startup",
    "readiness": "Readiness",
    "rollout": "Rollouts",
}


def area_of(check_id: str) -> str:
    area = check_id.partition("/")[0]
    return _AREAS.get(area, area.capitalize())


def never_read(sources: Iterable[SourceState]) -> list[str]:
    """Which of the three sources that most checks need is missing."""
    read = {source.attempt.kind for source in sources}
    return [words for kind, words in _MOST_USEFUL.items() if kind not in read]


def titles_of(judgement: Judgement) -> dict[str, str]:
    return {run.check.id: run.check.header.title for run in judgement.runs}


def places_of(results: Iterable[Result]) -> str:
    """`billing, ledger and 15 more (prod)`, from the results of the first one's check."""
    first, *others = results
    alike = [first, *(one for one in others if one.check_id == first.check_id)]
    names = list(dict.fromkeys(one.service or _without_folders(one) for one in alike))
    where = some_of(names, 2) if len(names) <= 2 or len(names[0]) < 20 else some_of(names, 1)
    envs = [env for env in dict.fromkeys(one.env for one in alike) if env and env not in names]
    return where + (f" ({some_of(envs)})" if envs else "")


def _without_folders(result: Result) -> str:
    folder = (result.path or "").rpartition("/")[0]
    return result.subject.removeprefix(f"{folder}/") if folder else result.subject


def teams_of(finding: Finding) -> list[str]:
    return sorted({result.team or UNOWNED for result in finding.results})


def owner_of(finding: Finding, platform_team: str | None) -> str:
    """What several teams share is the platform's to mend."""
    teams = teams_of(finding)
    if len(teams) == 1:
        return "no owner yet" if teams == [UNOWNED] else teams[0]
    others = some_of([team for team in teams if team not in (platform_team, UNOWNED)], 4)
    return f"{platform_team}, with {others}" if platform_team and others else platform_team or others
