"""Routes whose matchers keep out the alerts that they were written for."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from trueup.measures.alerts.routes import Way, narrowed
from trueup.parsers.routing import Route, Routing
from trueup.parsers.selectors import Matcher
from trueup.tables.drift import SET_AT_DEPLOY

_PATTERN = re.compile(r"\||\.[*+]|^\^|\$$")
_SHORTEST_MISSPELT = 6


@dataclass(frozen=True)
class Flaw:
    route: Route
    # The matchers that were evidently meant.
    meant: list[Matcher]
    explanation: str
    # No alert at all can take the route.
    is_dead: bool = True
    outcome: str = "never_matches"


def route_name(route: Route) -> str:
    return f"the route {{{','.join(map(str, route.matchers))}}} to {route.receiver}"


def flaws_in(routing: Routing, set_by_rules: Mapping[str, set[str]]) -> Iterator[Flaw]:
    """`set_by_rules` has the values that rules give each label."""
    ways = list(routing.route.walk())
    routed = {(one.label, value) for way in ways for one in way[-1].matchers for value in one.choices or ()}
    unrouted = {
        label: {one for one in values if (label, one) not in routed} for label, values in set_by_rules.items()
    }
    dead: set[Route] = set()
    for way in ways:
        route = way[-1]
        tells_somebody = any(routing.receivers.get(below[-1].receiver) for below in route.walk())
        if tells_somebody and dead.isdisjoint(way) and (flaw := _flaw(way, set_by_rules, unrouted)):
            dead |= {route} if flaw.is_dead else set()
            yield flaw


def _flaw(way: Way, values: Mapping[str, set[str]], unrouted: Mapping[str, set[str]]) -> Flaw | None:
    route = way[-1]
    can_match = narrowed({}, [one for step in way for one in step.all_matchers])[0] is not False
    confined = next((step for step in way if step.enforced), None)
    could_match = narrowed({}, [one for step in way for one in step.matchers])[0] is not False
    if confined and could_match and (not can_match or confined is route):
        added = f"the operator adds {confined.enforced} to {route_name(route)}"
        return Flaw(confined, confined.matchers, added, not can_match, "namespace_enforced")
    if not can_match:
        return Flaw(route, route.matchers, f"{route_name(route)} contradicts itself, or a route above it")
    for matcher in route.matchers:
        is_unused = matcher.op == "=" and matcher.value not in values.get(matcher.label, ())
        if is_unused and (found := _meant(matcher, unrouted.get(matcher.label, set()))):
            meant = [found[0] if one == matcher else one for one in route.all_matchers]
            return Flaw(route, meant, f"{route_name(route)} {found[1]}")
    return None


def _meant(matcher: Matcher, unrouted: set[str]) -> tuple[Matcher, str] | None:
    value = matcher.value
    if SET_AT_DEPLOY in value or "${" in value:
        return None
    if len(value) > 1 and value[0] == value[-1] == "'":
        return replace(matcher, value=value[1:-1]), "has single quotes, which count as part of the value"
    if _PATTERN.search(value):
        return replace(matcher, op="=~"), "compares with a pattern by = where =~ is needed"
    if near := next((one for one in sorted(unrouted) if _is_misspelling(value, one)), None):
        return replace(matcher, value=near), f'asks for a value that no rule sets; they set "{near}"'
    return None


def _is_misspelling(one: str, other: str) -> bool:
    """Another case or separator, or one letter more, less or swapped. `team1` is not `team2`."""
    short, long = sorted((re.sub(r"[-_ ]", "", text.lower()) for text in (one, other)), key=len)
    if short == long:
        return True
    if len(short) < _SHORTEST_MISSPELT:
        return False
    spots = [at for at, letter in enumerate(long) if letter.isalpha()]
    dropped = (long[:at] + long[at + 1 :] for at in spots)
    swapped = (long[:at] + long[at : at + 2][::-1] + long[at + 2 :] for at in spots)
    return short in (*dropped, *swapped)
