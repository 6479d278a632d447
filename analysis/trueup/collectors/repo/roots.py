"""What every renderer hands over."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import FieldPath, Guess, Place
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.placed import Placed
from trueup.collectors.runtime.deployed import Capabilities
from trueup.tables.workloads import Renderer


def is_inside(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")


def refuse(error: Unreadable) -> list["Declared"]:
    """The `render` of a root that stays one, so that nothing else is compared in its place."""
    raise error


def below(key: Place, text: str, offset: int) -> Place:
    """The line of a character in a text, which is taken to be a block if it has several lines."""
    is_block = key.line is not None and "\n" in text
    return Place(key.path, (key.line or 0) + 1 + text.count("\n", 0, max(offset, 0))) if is_block else key


@dataclass(frozen=True)
class Declared:
    """A rendered object, and the way to the file and line that set any of its fields."""

    obj: KubeObject
    locate: Callable[[FieldPath], Place]
    guess: Guess | None = None
    # Given a field and an offset in its text. Without it, a text of several lines stands below its key.
    locate_text: Callable[[FieldPath, int], Place] | None = None

    def place_in_text(self, path: FieldPath, offset: int) -> Place:
        if self.locate_text:
            return self.locate_text(path, offset)
        return below(self.locate(path), str(dig(self.obj, *path)), offset)

    def placed_yaml(self, *path: str | int) -> Placed:
        """As `placed`, for a field that may hold YAML as text. Raises `Unreadable`."""
        text = dig(self.obj, *path)
        if not (isinstance(text, str) and self.locate_text):
            return self.placed(*path)
        ends = list(accumulate(len(line) + 1 for line in text.split("\n")))

        def walk(node: Placed) -> Placed:
            inner = node.value
            if isinstance(inner, dict | list):
                inner = (
                    [*map(walk, node.items())]
                    if isinstance(inner, list)
                    else {key: walk(child) for key, child in node.fields().items()}
                )
            return Placed(inner, self.place_in_text(path, ends[(node.place.line or 1) - 1] - 2))

        return walk(Placed(dig(parse(text, f"the values in {self.locate(path).path}"), 0), Place()))

    def placed(self, *path: str | int) -> Placed:
        """A field with the places of all that is in it, to hand to another renderer."""
        value = dig(self.obj, *path)
        if isinstance(value, dict):
            value = {key: self.placed(*path, key) for key in value}
        elif isinstance(value, list):
            value = [self.placed(*path, index) for index in range(len(value))]
        return Placed(value, self.locate(path))


def declared_from(node: Placed) -> Declared:
    obj = node.bare()
    return Declared(obj, lambda path: node.follow(obj, path).place)


@dataclass(frozen=True, kw_only=True)
class Root:
    """One thing to render. `render` runs on a thread, and raises `Unreadable`."""

    path: str
    env: str | None
    renderer: Renderer
    render: Callable[[], Iterable[Declared]]
    # What its own files show, where `render` fails.
    sketch: Callable[[], Iterable[Declared]] = field(default=list, compare=False)
    # What deploys it, such as `Application argocd/api`. Rendered once for each
    # environment and path, it outranks other declarations and replaces the roots whose inputs it uses.
    target: str | None = None
    # The folders and files that it is made from, besides `path`.
    inputs: frozenset[str] = frozenset()
    # The repository that holds it, where that is not the one being read.
    repo: str | None = None
    release: "Release | None" = field(default=None, compare=False)
    # Its place among the sources of its deployer, of which the last to declare an object wins.
    position: int = 0
    # False for a chart that holds no Argo CD or Flux object, and so need not be rendered if it is replaced.
    may_point: bool = True


@dataclass(frozen=True, kw_only=True)
class Release:
    """What Helm is given beside a chart. Later values win: files, then inline values, then parameters.

    Any value may hold `SET_AT_DEPLOY`.
    """

    # None where it is not known.
    name: str | None = None
    namespace: str | None = None
    # Paths from the top of the checkout.
    value_files: tuple[str, ...] = ()
    # Mappings, or YAML text.
    values: tuple[Placed, ...] = ()
    # As for `--set` and `--set-string`.
    parameters: tuple[tuple[str, Placed], ...] = ()
    string_parameters: tuple[tuple[str, Placed], ...] = ()
    capabilities: Capabilities = field(default_factory=Capabilities)
    # Whether the deployer's command was seen, so that it sets nothing else.
    is_known: bool = False
    # An input that was not found, and that any field may depend on.
    doubt: str | None = None
    # Argo CD only templates a chart, so every release of its is the first.
    is_installed: bool = True
    # As Flux can: the chart's version gets a suffix, and its own values.yaml is left out.
    has_version_suffix: bool = False
    has_defaults: bool = True
