"""The releases that `[[release]]` tables state."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Release, Root
from trueup.config.sources import RepoSpec
from trueup.tables.drift import SET_AT_DEPLOY

TARGET = "[[release]]"


def configured_roots(renderers: Renderers, spec: RepoSpec) -> Iterator[Root]:
    """A release belongs to the repository of its last values file, or else of its chart."""
    checkout = renderers.checkout

    def inner(path: Path) -> str:
        return checkout.resolve(str(path.resolve()))

    for entry in spec.releases:
        chart, files = inner(entry.chart), tuple(map(inner, entry.values))
        if (home := (chart, *files)[-1]).startswith(".."):
            continue
        values = entry.set | dict.fromkeys(entry.set_at_deploy, SET_AT_DEPLOY)
        release = Release(
            name=entry.name,
            namespace=entry.namespace,
            value_files=files,
            parameters=tuple((name, Placed(value, Place(home))) for name, value in values.items()),
            is_known=True,
        )
        yield renderers.chart(chart, release, env=renderers.layout.named(entry.env), target=TARGET)


def unless_configured(found: Iterable[Root], configured: list[Root]) -> list[Root]:
    stated = {(root.path, root.env) for root in configured}
    return [root for root in found if stated.isdisjoint({(root.path, root.env), (root.path, None)})]
