"""One environment's rows of `alert_routes`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from trueup.measures.alerts.alert_labels import Labelling
from trueup.measures.alerts.reach import SOMETIMES, Evaluation, Returns
from trueup.measures.alerts.reaching import Ending, Router, is_expendable
from trueup.measures.alerts.route_flaws import route_name
from trueup.measures.environments.names import may_be_production
from trueup.parsers.matchers import parse_matchers
from trueup.parsers.promql import Unparseable, parse
from trueup.parsers.routing import Routing
from trueup.tables.alert_delivery import AlertRoute, AlertSender, StoredRouting
from trueup.tables.rules import AlertFiring, Rule
from trueup.wording import counted, some_of


@dataclass(frozen=True)
class Alerting:
    env: str | None
    # By subject.
    alerts: dict[str, Rule]
    routings: list[StoredRouting]
    senders: list[AlertSender]
    series: dict[str, list[dict[str, str]]]
    # Firings that have gone on for a week, and still do.
    standing: list[AlertFiring]

    def rows(self) -> Iterator[AlertRoute]:
        routers = [
            (one, routing := Routing.from_json(one.routing), self._router(routing)) for one in self.routings
        ]
        overall = [*self._unsent(), *self._untold([(one, routing) for one, routing, _ in routers])]
        yield from overall
        blocked = next((one for one in overall if one.reaches is False), None)
        for stored, _, router in routers:
            for flaw in router.flaws:
                if flaw.is_dead and not (stored.doubt and flaw.route.enforced):
                    why = flaw.explanation
                    ending = Ending(
                        flaw.outcome,
                        f"no alert can take it: {why}",
                        [flaw.route.receiver],
                        why,
                        at=flaw.route,
                    )
                    yield self._row(route_name(flaw.route).removeprefix("the "), ending, stored, stored)
        for subject, rule in self.alerts.items():
            endings = [(_doubted(router.ending_of(rule), stored), stored) for stored, _, router in routers]
            ending, deciding = _agreed(endings)
            is_covered = bool(overall) and (
                not ending.is_fault or any(one.outcome == "no_integration" for one in overall)
            )
            if blocked and is_covered and not is_expendable(rule):
                ending = Ending(blocked.outcome, blocked.explanation, ending.receivers, blocked.cause)
            yield replace(self._row(subject, ending, rule, deciding), is_covered=is_covered)

    def _router(self, routing: Routing) -> Router:
        rules = list(self.alerts.values())
        dropping = {
            one.label
            for sender in self.senders
            for text in sender.dropped_when
            for one in parse_matchers(text)
        }
        of_rules = {label for rule in rules for label in rule.labels}
        labelling = Labelling(sorted(routing.labels | dropping), self.senders, of_rules, self.series)
        constant = [rule for rule in rules if _always_fires(rule)] + [
            replace(rule, labels=rule.labels | firing.labels)
            for firing in self.standing
            for rule in rules
            if rule.name == firing.name and rule.labels.get("severity") == firing.labels.get("severity")
        ]
        return Router(routing, labelling, rules, constant)

    def _unsent(self) -> Iterator[AlertRoute]:
        if self.alerts and self.senders and all(one.has_alertmanager is False for one in self.senders):
            sender = self.senders[0]
            why = f"it has no Alertmanager to send its {counted(len(self.alerts), 'alert')} to"
            ending = Ending(
                "no_alertmanager",
                why,
                cause=f"{_subject('Prometheus', sender)} in {self.env} has no Alertmanager",
            )
            yield self._row(_subject("Prometheus", sender), ending, sender)

    def _untold(self, routings: list[tuple[StoredRouting, Routing]]) -> Iterator[AlertRoute]:
        """One row stands for all alerts where no route tells anybody, or none was seen."""
        if (
            not routings
            and self.alerts
            and any(one.side == "live" and one.has_alertmanager is not False for one in self.senders)
        ):
            why = "no Alertmanager was read. Add --alertmanager URL, or the repository that configures it"
            yield self._row("alert routing", Ending("unknown", why), self.senders[0])
        used = [{way[-1].receiver for way in routing.route.walk()} for _, routing in routings]
        if any(
            routing.receivers.get(name)
            for (_, routing), names in zip(routings, used, strict=True)
            for name in names
        ):
            return
        for (stored, routing), names in zip(routings, used, strict=True):
            subject = _subject("Alertmanager", stored)
            if names <= routing.receivers.keys():
                why = f"no receiver has an integration ({some_of(sorted(names), 4)}), so nobody is told"
                ending = Ending(
                    "no_integration", why, sorted(names), f"no receiver of {subject} has an integration"
                )
                yield self._row(subject, _doubted(ending, stored), stored, stored)
            else:
                why = stored.doubt or "its main configuration was not found in git"
                yield self._row(subject, Ending("unknown", f"{why}. Add --alertmanager URL"), stored)

    def _row(
        self,
        subject: str,
        ending: Ending,
        at: Rule | StoredRouting | AlertSender,
        stored: StoredRouting | None = None,
    ) -> AlertRoute:
        where: dict[str, Any] = {"repo": at.repo, "path": at.path, "line": at.line}
        if ending.at and ending.at.path and stored:
            where = {"repo": stored.repo, "path": ending.at.path, "line": ending.at.line}
        # Outside production, it is usual to route only what asks for it.
        is_elsewhere = ending.outcome == "no_route" and not may_be_production(self.env)
        return AlertRoute(
            env=self.env,
            subject=subject,
            outcome=ending.outcome,
            reaches=ending.reaches,
            receivers=ending.receivers,
            explanation=ending.explanation,
            cause=ending.cause,
            is_minor=ending.is_minor or is_elsewhere or bool(stored and stored.is_for_development),
            labels=ending.labels,
            config_file=stored.path if stored and stored.is_plain_file else None,
            **where,
        )


def _subject(kind: str, server: AlertSender | StoredRouting) -> str:
    """A live one's name is its URL, which changes with each port-forward."""
    return kind if server.side == "live" else f"{kind} {server.name}"


def _doubted(ending: Ending, stored: StoredRouting) -> Ending:
    """A live Alertmanager may hold back more than was seen, and a declared one may route more."""
    if stored.doubt and (
        ending.reaches
        if stored.side == "live"
        else ending.reaches is not True and ending.outcome != "dropped_on_purpose"
    ):
        return Ending("unknown", f"{ending.explanation}; but {stored.doubt}", ending.receivers)
    return ending


def _agreed(endings: list[tuple[Ending, StoredRouting]]) -> tuple[Ending, StoredRouting | None]:
    if not endings:
        return Ending("unknown", "no Alertmanager configuration was read"), None
    if len({(one.reaches, one.is_fault) for one, _ in endings}) == 1:
        return endings[0]
    names = some_of([stored.name for _, stored in endings])
    return Ending(
        "unknown", f"it depends on which Alertmanager gets it ({names}). Add --alertmanager URL"
    ), None


def _always_fires(rule: Rule) -> bool:
    try:
        return (
            Evaluation(lambda *_: SOMETIMES, lambda _: SOMETIMES).of(parse(rule.expr)).returns
            is Returns.ALWAYS
        )
    except (Unparseable, OverflowError):
        return False
