"""What every renderer hands over."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import FieldPath, Place
from trueup.collectors.repo.placed import Placed
from trueup.tables.workloads import Renderer


def is_inside(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")


@dataclass(frozen=True)
class Declared:
    """A rendered object, and the way to the file and line that set any of its fields."""

    obj: KubeObject
    locate: Callable[[FieldPath], Place]

    def placed(self, *path: str | int) -> Placed:
        """A field with the places of all that is in it, to hand to another renderer."""
        value = dig(self.obj, *path)
        if isinstance(value, dict):
            value = {key: self.placed(*path, key) for key in value}
        elif isinstance(value, list):
            value = [self.placed(*path, index) for index in range(len(value))]
        return Placed(value, self.locate(path))


@dataclass(frozen=True, kw_only=True)
class Root:
    """One thing to render. `render` runs on a thread, and raises `Unreadable`."""

    path: str
    env: str | None
    renderer: Renderer
    render: Callable[[], Iterable[Declared]]
    # The Argo CD or Flux object that deploys it, such as `Application argocd/api`. Rendered once for each
    # environment and path, it outranks other declarations and replaces the roots whose inputs it uses.
    target: str | None = None
    # The folders and files that it is made from, besides `path`.
    inputs: frozenset[str] = frozenset()
    # The repository that holds it, where that is not the one being read.
    repo: str | None = None


@dataclass(frozen=True, kw_only=True)
class Release:
    """What Helm is given beside a chart. Later values win: files, then inline values, then parameters."""

    # The chart's own name where none is given.
    name: str | None = None
    namespace: str | None = None
    # Paths from the top of the checkout.
    value_files: tuple[str, ...] = ()
    # Mappings, or YAML text.
    values: tuple[Placed, ...] = ()
    # As for `--set` and `--set-string`.
    parameters: tuple[tuple[str, Placed], ...] = ()
    string_parameters: tuple[tuple[str, Placed], ...] = ()
