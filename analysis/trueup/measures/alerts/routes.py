"""Follow labels through a routing tree, as Alertmanager does, when some of them are not known."""

from collections.abc import Iterable, Mapping
from enum import IntEnum

from trueup.measures.alerts.alert_labels import Labels
from trueup.parsers.matchers import accepts
from trueup.parsers.routing import Route, Routing
from trueup.parsers.selectors import Matcher
from trueup.tables.drift import SET_AT_DEPLOY

# The routes from the root to one that takes the alert.
Way = tuple[Route, ...]


class Fate(IntEnum):
    """Of several routes that take an alert, the best decides."""

    UNMATCHED = 0
    DROPPED = 1
    UNSEEN = 2
    DELIVERED = 3


def narrowed(labels: Labels, matchers: Iterable[Matcher]) -> tuple[bool | None, Labels]:
    """Whether the matchers accept the labels, and what the labels are if they do."""
    is_certain = True
    # An equality goes first, so that the other matchers of its label are held to its value.
    for matcher in sorted(matchers, key=lambda one: one.op != "="):
        choices = labels.get(matcher.label, "any")
        if SET_AT_DEPLOY in matcher.value or "${" in matcher.value:
            is_certain = False
        elif isinstance(choices, frozenset):
            answers = {value: accepts(matcher, value) for value in choices}
            if not (left := frozenset(value for value, answer in answers.items() if answer is not False)):
                return False, labels
            if not all(answers.values()):
                is_certain, labels = False, labels | {matcher.label: left}
        elif not _takes_all(matcher, choices):
            is_certain = False
            if matcher.op == "=":
                labels = labels | {matcher.label: frozenset({matcher.value})}
    return is_certain or None, labels


def _takes_all(matcher: Matcher, choices: str) -> bool:
    test = matcher.op, matcher.value
    return test == ("=~", ".*") or (choices == "set" and test in (("=~", ".+"), ("!=", "")))


def follow(
    routing: Routing, labels: Labels, instead: Mapping[Route, list[Matcher]] | None = None
) -> dict[Fate, list[Way]]:
    """Each fate that the alert may have, with the ways that lead to it. Known labels have just one.

    `instead` gives some routes other matchers.
    """

    def fate_at(route: Route) -> Fate:
        kinds = routing.receivers.get(route.receiver)
        return Fate.DROPPED if route.muted_by or kinds == [] else Fate.DELIVERED if kinds else Fate.UNSEEN

    def through(way: Way, labels: Labels) -> dict[Fate, list[Way]]:
        route = way[-1]
        fits, labels = narrowed(labels, (instead or {}).get(route, route.all_matchers))
        if fits is False:
            return {Fate.UNMATCHED: []}
        going: dict[Fate, list[Way]] = {Fate.UNMATCHED: []}
        ended: dict[Fate, list[Way]] = {}
        for child in route.routes:
            if not going:
                break
            before, going = going, {}
            for fate, ways in through((*way, child), labels).items():
                after = going if child.continues or fate is Fate.UNMATCHED else ended
                for earlier, earlier_ways in before.items():
                    after.setdefault(max(fate, earlier), earlier_ways + ways)
        ended |= going
        if ended.pop(Fate.UNMATCHED, None) is not None:
            ended.setdefault(fate_at(route), [way])
        return ended if fits else ended | {Fate.UNMATCHED: []}

    return through((routing.route,), labels)
