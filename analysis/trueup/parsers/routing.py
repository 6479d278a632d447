"""An Alertmanager's routing, reduced to what decides whether anybody is told, and its stored form."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from trueup.parsers.selectors import Matcher


@dataclass(eq=False, kw_only=True)
class Route:
    receiver: str
    matchers: list[Matcher] = field(default_factory=list)
    # What the operator adds to the route of an AlertmanagerConfig.
    enforced: Matcher | None = None
    continues: bool = False
    # The time interval that keeps it silent at all times.
    muted_by: str | None = None
    routes: list["Route"] = field(default_factory=list)
    path: str | None = None
    line: int | None = None

    @property
    def all_matchers(self) -> list[Matcher]:
        return [*self.matchers, self.enforced] if self.enforced else self.matchers

    def walk(self, above: tuple["Route", ...] = ()) -> Iterator[tuple["Route", ...]]:
        """The way to each route, this one first."""
        yield (way := (*above, self))
        for child in self.routes:
            yield from child.walk(way)


@dataclass(kw_only=True)
class Inhibition:
    source: list[Matcher]
    target: list[Matcher]
    equal: list[str]
    path: str | None = None
    line: int | None = None


@dataclass(kw_only=True)
class Silence:
    id: str
    matchers: list[Matcher]
    starts_on: str
    ends_on: str
    days: int


@dataclass(kw_only=True)
class Routing:
    route: Route
    # The kinds of integration of each receiver. One that is not listed was not seen.
    receivers: dict[str, list[str]] = field(default_factory=dict)
    inhibitions: list[Inhibition] = field(default_factory=list)
    silences: list[Silence] = field(default_factory=list)

    @property
    def labels(self) -> set[str]:
        """Those that it looks at."""
        matchers = [one for way in self.route.walk() for one in way[-1].all_matchers]
        matchers += [one for rule in self.inhibitions for one in (*rule.source, *rule.target)]
        matchers += [one for silence in self.silences for one in silence.matchers]
        return {one.label for one in matchers} | {label for rule in self.inhibitions for label in rule.equal}

    def to_json(self) -> str:
        return _STORED.dump_json(self, exclude_defaults=True).decode()

    @staticmethod
    def from_json(text: str) -> "Routing":
        return _STORED.validate_json(text)


_STORED = TypeAdapter(Routing)
