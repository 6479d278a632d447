"""Whether one Alertmanager tells anybody of an alert, in words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from trueup.measures.alerts.alert_labels import Labelling, Labels
from trueup.measures.alerts.route_flaws import Flaw, flaws_in, route_name
from trueup.measures.alerts.routes import Fate, Way, follow, narrowed
from trueup.parsers.matchers import parse_matchers
from trueup.parsers.routing import Inhibition, Route, Routing
from trueup.parsers.selectors import Matcher
from trueup.tables.rules import Rule
from trueup.wording import some_of

PERMANENT_DAYS = 90
_HEARTBEAT = re.compile(r"(?i)watchdog|dead_?mans?_?s(?:witch|nitch)|heartbeat$|^infoinhibitor$")
_INFORMATIONAL = re.compile(r"(?i)none|info\w*|debug|notice|log|low|p[45]|sev-?[45]")
_URGENT = re.compile(r"(?i)crit\w*|pag\w+|error|high|fatal|emergency|disaster|urgent|p[012]|sev-?[012]")
# A receiver whose name says that it is meant to swallow alerts.
_SINK = re.compile(
    r"(?i)null|black.?hole|discard|drop|ignore|no.?op|void|silen|mute|trash|nothing|nowhere|none"
)


@dataclass(frozen=True)
class Ending:
    outcome: str
    explanation: str
    receivers: list[str] = field(default_factory=list)
    cause: str | None = None
    is_minor: bool = False
    labels: dict[str, str] = field(default_factory=dict)
    # What to change, where that is not the rule.
    at: Route | Inhibition | None = None

    @property
    def reaches(self) -> bool | None:
        return {"delivered": True, "unknown": None}.get(self.outcome, False)

    @property
    def is_fault(self) -> bool:
        return self.outcome not in ("delivered", "unknown", "dropped_on_purpose")


def is_expendable(rule: Rule) -> bool:
    is_heartbeat = _HEARTBEAT.search(rule.name) or rule.expr.strip() == "vector(1)"
    return bool(is_heartbeat or _INFORMATIONAL.fullmatch(rule.labels.get("severity", "")))


class Router:
    def __init__(
        self, routing: Routing, labelling: Labelling, rules: list[Rule], constant: list[Rule]
    ) -> None:
        """`constant` are the alerts that fire all the time."""
        self._routing, self._labelling = routing, labelling
        values = defaultdict(set)
        for rule in rules:
            for label, value in (*rule.labels.items(), ("alertname", rule.name)):
                values[label].add(value)
        self.flaws = list(flaws_in(routing, values))
        self._constant = [(one.name, labels) for one in constant for labels in labelling.of(one).variants]
        self._dropping = [parse_matchers(text) for one in labelling.senders for text in one.dropped_when]
        self._routed = {one.label for way in routing.route.walk() for one in way[-1].matchers if one.positive}

    def ending_of(self, rule: Rule) -> Ending:
        arrivals = self._labelling.of(rule)
        endings = [self._ending(rule, labels) for labels in arrivals.variants]
        faults = sorted((one for one in endings if one.is_fault), key=lambda one: one.is_minor)
        if is_expendable(rule) and not all(one.reaches for one in endings):
            return Ending(
                "dropped_on_purpose", "it is a watchdog or is informational, and need not reach anybody"
            )
        if not faults:
            order = ("unknown", "delivered", "dropped_on_purpose")
            return min(endings, key=lambda one: order.index(one.outcome))
        if not any(one.reaches is not False for one in endings):
            return faults[0]
        telling = [name for name in faults[0].labels if len({one.labels.get(name) for one in endings}) > 1]
        which = ", ".join(f"{name}={faults[0].labels[name]}" for name in telling) or "some of its series"
        explanation = f"for {which}, {faults[0].explanation}"
        if not arrivals.are_real:
            return Ending("unknown", f"{explanation}; but the rule may never fire with those labels")
        return replace(faults[0], explanation=explanation)

    def _ending(self, rule: Rule, labels: Labels) -> Ending:
        known = {
            k: min(v)
            for k, v in sorted(labels.items())
            if isinstance(v, frozenset) and len(v) == 1 and min(v)
        }
        ending = self._routed_ending(rule, labels)
        if ending.reaches is not False:
            for is_certain, held in self._holds(labels):
                if is_certain:
                    ending = held
                    break
                ending = Ending(
                    "unknown", f"with some values of its labels, {held.explanation}", ending.receivers
                )
        return replace(ending, labels=known)

    def _routed_ending(self, rule: Rule, labels: Labels) -> Ending:
        fates = follow(self._routing, labels)
        ways = fates[max(fates)]
        if set(fates) == {Fate.DELIVERED}:
            told = {way[-1].receiver: kinds for way in ways if (kinds := self._kinds(way))}
            named = some_of([f"{name} ({', '.join(kinds)})" for name, kinds in told.items()])
            return Ending("delivered", f"it reaches {named}", list(told))
        receivers = list(dict.fromkeys(way[-1].receiver for way in ways))
        if Fate.DELIVERED not in fates and (flaw := self._flaw_behind(labels, Fate.UNSEEN in fates)):
            explanation = f"it reaches no receiver: {flaw.explanation}"
            return Ending(flaw.outcome, explanation, receivers, flaw.explanation, at=flaw.route)
        if set(fates) == {Fate.DROPPED}:
            return self._dropped(rule, ways, receivers)
        if set(fates) == {Fate.UNSEEN}:
            return Ending("unknown", "it goes to a receiver that was not seen")
        open_labels = some_of(
            sorted(one for one in self._routed if not isinstance(labels.get(one), frozenset))
        )
        if not open_labels:
            return Ending("unknown", "its route has a matcher that is filled in at deploy")
        return Ending("unknown", f"its route depends on {open_labels}, which its series or server may supply")

    def _kinds(self, way: Way) -> list[str]:
        return [] if way[-1].muted_by else self._routing.receivers.get(way[-1].receiver, [])

    def _flaw_behind(self, labels: Labels, needs_proof: bool) -> Flaw | None:
        for flaw in self.flaws:
            # Any team's route would take any team's alert, but for the operator.
            is_meant = flaw.is_dead or any(one.positive and one.label != "severity" for one in flaw.meant)
            is_suspect = is_meant or (len(self.flaws) == 1 and not needs_proof)
            if is_suspect and set(follow(self._routing, labels, {flaw.route: flaw.meant})) == {
                Fate.DELIVERED
            }:
                return flaw
        return None

    def _dropped(self, rule: Rule, ways: list[Way], receivers: list[str]) -> Ending:
        way = next((one for one in ways if not _SINK.search(one[-1].receiver) or one[-1].muted_by), ways[0])
        route, is_urgent = way[-1], bool(_URGENT.fullmatch(rule.labels.get("severity", "")))
        if route.muted_by and self._routing.receivers.get(route.receiver) != []:
            why = f"{route_name(route)} is kept silent at all times by the time interval {route.muted_by}"
            return Ending("muted", why, receivers, why, at=route)
        if not _SINK.search(route.receiver):
            why = f"the receiver {route.receiver} has no integration"
            return Ending("no_integration", f"it reaches nobody: {why}", receivers, why, at=route)
        matchers = [one for step in way for one in step.matchers if one.positive]
        if any(one.label != "severity" for one in matchers):
            return Ending("dropped_on_purpose", f"{route_name(route)} drops it on purpose", receivers)
        # A label that routes look at is a request to be routed.
        asking = sorted(self._routed.intersection(rule.labels) - {"severity"})
        wishes = ", ".join(f"{label}={rule.labels[label]}" for label in asking)
        why = (
            f"{route_name(route)} drops it"
            if len(way) > 1
            else f"no route takes it, so it falls to {route.receiver}"
        )
        why += f", although it has {wishes}" if wishes else ""
        shared = wishes or f"severity {rule.labels.get('severity', 'unset')}"
        cause = f"alerts with {shared} go to {route.receiver}"
        return Ending("no_route", f"it reaches nobody: {why}", receivers, cause, not (is_urgent or wishes))

    def _holds(self, labels: Labels) -> Iterator[tuple[bool, Ending]]:
        """What keeps it back for good, and whether that is certain."""
        for matchers in self._dropping:
            if (fits := narrowed(labels, matchers)[0]) is not False:
                why = f"Prometheus drops alerts with {_text(matchers)} in alert_relabel_configs"
                yield bool(fits), Ending("relabelled", why, cause=why, is_minor=True)
        for silence in self._routing.silences:
            if (
                silence.days >= PERMANENT_DAYS
                and (fits := narrowed(labels, silence.matchers)[0]) is not False
            ):
                period = f"from {silence.starts_on} to {silence.ends_on}"
                why = f"a silence of {_text(silence.matchers)} lasts {period}"
                yield bool(fits), Ending("silenced", f"{why} (id {silence.id})", cause=why)
        for rule in self._routing.inhibitions:
            for name, source in self._constant:
                if _inhibits(rule, source, labels):
                    why = f"{name} fires all the time, and inhibits alerts with {_text(rule.target)}"
                    yield True, Ending("inhibited", why, cause=why, at=rule)


def _inhibits(rule: Inhibition, source: Labels, target: Labels) -> bool:
    if not (narrowed(source, rule.source)[0] and narrowed(target, rule.target)[0]):
        return False
    # Alerts that match both sides do not inhibit each other.
    if narrowed(target, rule.source)[0] is not False and narrowed(source, rule.target)[0] is not False:
        return False
    return all(
        isinstance(ours := source[label], frozenset) and len(ours) == 1 and ours == target[label]
        for label in rule.equal
    )


def _text(matchers: list[Matcher]) -> str:
    return f"{{{','.join(map(str, matchers))}}}"
