"""What `init` reads: local files only."""

from collections.abc import Sequence
from pathlib import Path

from trueup.collectors.cluster.kubeconfig import Kubeconfig, kubeconfig_files
from trueup.collectors.repo.collect import collect_repo
from trueup.collectors.repo.releases.guessed import helm_roots
from trueup.collectors.repo.roots import Root
from trueup.config.releases import ReleaseSettings
from trueup.config.sources import RepoSpec
from trueup.onboarding.trial import harvest_of
from trueup.tables.environments import DeclaredEnvironment, DeployTarget


def cluster_names(kubeconfig: Path | None) -> dict[str, str]:
    return Kubeconfig(kubeconfig_files(kubeconfig)).cluster_names()


def survey(folders: Sequence[Path]) -> tuple[list[str], list[ReleaseSettings]]:
    """The environments, and the releases that nothing shows the deployer of.

    The collector itself is asked, so that the names are those which a scan will use.
    """
    envs, releases = set(), []
    for folder in folders:
        with harvest_of(DeclaredEnvironment, DeployTarget) as out:
            renderers, _ = collect_repo(RepoSpec(folder=folder, name=folder.name), out)
        envs |= {row.env for row in out.rows if isinstance(row, DeclaredEnvironment)}
        deployed = {row.root for row in out.rows if isinstance(row, DeployTarget)}
        releases += [
            ReleaseSettings(
                chart=folder / root.path,
                env=root.env,
                values=[folder / one for one in root.release.value_files],
            )
            for root in helm_roots(renderers)
            if isinstance(root, Root) and root.env and root.release and root.path not in deployed
        ]
    return sorted(envs), releases
