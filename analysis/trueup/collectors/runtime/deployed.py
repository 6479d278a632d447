"""What clusters show of how things were deployed, which their repositories are then read with."""

from dataclasses import dataclass, field
from typing import Any

from trueup.measures.environments.names import usual_spelling


@dataclass(frozen=True)
class RevisionRequest:
    """A live Application, whose sources should be read from git at the revisions it reports."""

    env: str
    application: dict[str, Any]


@dataclass(frozen=True)
class LiveRelease:
    env: str
    namespace: str
    name: str
    # Of the chart or subchart that made one of its workloads, without the version.
    chart: str


@dataclass(frozen=True)
class Capabilities:
    """What a deployer tells Helm of the cluster. None where it is not known."""

    kube_version: str | None = None
    api_versions: tuple[str, ...] | None = None


@dataclass
class Deployed:
    applications: list[RevisionRequest] = field(default_factory=list)
    releases: set[LiveRelease] = field(default_factory=set)
    clusters: set[tuple[str, Capabilities]] = field(default_factory=set)

    def add(self, other: "Deployed") -> None:
        self.applications += other.applications
        self.releases |= other.releases
        self.clusters |= other.clusters

    def capabilities(self, env: str | None) -> Capabilities:
        found = {told for there, told in self.clusters if _applies(env, there)}
        return found.pop() if len(found) == 1 else Capabilities()

    def release_of(self, env: str | None, chart: str, name: str | None) -> tuple[str, str] | None:
        """The name and namespace of the one release that has this name, or else is of this chart."""
        there = [one for one in self.releases if _applies(env, one.env)]
        named = [one for one in there if one.name == (name or chart)]
        fitting = named or [one for one in there if one.chart == chart and not name]
        found = {(one.name, one.namespace) for one in fitting}
        return found.pop() if len(found) == 1 else None


def _applies(declared: str | None, observed: str) -> bool:
    return declared is None or usual_spelling(declared) == usual_spelling(observed)
