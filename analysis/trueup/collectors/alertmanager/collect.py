"""Collect the routing that an Alertmanager has loaded, and its silences."""

from datetime import datetime
from typing import Any

from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.prometheus.api import expected_shape
from trueup.collectors.prometheus.connect import open_session
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.session import ApiSession
from trueup.collectors.repo.alerting.config import read_routing
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.placed import Placed
from trueup.collectors.runtime.harvest import Harvest, LabelRequest
from trueup.config.sources import AlertmanagerSpec
from trueup.errors import SourceError
from trueup.parsers.routing import Routing, Silence
from trueup.parsers.selectors import Matcher
from trueup.redact import redacted
from trueup.tables.alert_delivery import StoredRouting
from trueup.tables.sources import Unread
from trueup.wording import counted

_REMEDY = "Give the address of Alertmanager itself, which serves /api/v2/status."


def collect_alertmanager(spec: AlertmanagerSpec, out: Harvest) -> None:
    with open_session(spec.settings, spec.cluster, spec.timeout_s) as session:
        name, doubt = session.address.base, None
        routing = _loaded(session, out.captured_at)
        try:
            with expected_shape():
                listed = session.bare("/api/v2/silences")
                routing.silences = [_silence(one) for one in listed if one["status"]["state"] == "active"]
        except Unanswered as error:
            out.add(Unread(env=spec.env, path="silences", reason=str(error), gap=True))
            doubt = "its silences could not be read"
    for route in routing.route.routes:
        # The operator names each receiver NAMESPACE/CONFIG/NAME, and confines its route to that namespace.
        added = Matcher("namespace", "=", route.receiver.partition("/")[0])
        if route.receiver.count("/") >= 2 and added in route.matchers:
            route.matchers.remove(added)
            route.enforced = added
    out.add(StoredRouting(side="live", env=spec.env, name=name, routing=routing.to_json(), doubt=doubt))
    out.requests.update(LabelRequest(spec.env, label) for label in routing.labels)
    counts = {"route": len([*routing.route.walk()]), "receiver": len(routing.receivers)}
    out.summary = ", ".join(
        counted(n, noun) for noun, n in (counts | {"silence": len(routing.silences)}).items()
    )


def _loaded(session: ApiSession, now: datetime) -> Routing:
    problem = f"Cannot read Alertmanager at {session.address.base}"
    try:
        [config] = parse(session.bare("/api/v2/status")["config"]["original"], "its configuration")
        return read_routing(Placed(config, Place(), None), now)
    except Unanswered as error:
        remedy = _REMEDY if "not served" in error.message else error.remedy
        raise SourceError(f"{problem}: {error.message}", remedy) from None
    except (Unreadable, LookupError, TypeError, ValueError):
        raise SourceError(
            f"{problem}: the answer holds no configuration that trueup reads", _REMEDY
        ) from None


def _silence(given: dict[str, Any]) -> Silence:
    """Who made it, and why, is free text and stays behind."""
    start, end = (datetime.fromisoformat(given[key]) for key in ("startsAt", "endsAt"))
    operators = {(True, False): "=", (False, False): "!=", (True, True): "=~", (False, True): "!~"}
    return Silence(
        id=str(given["id"]),
        matchers=[
            Matcher(
                str(one["name"]), operators[one.get("isEqual", True), one["isRegex"]], redacted(one["value"])
            )
            for one in given["matchers"]
        ],
        starts_on=f"{start:%Y-%m-%d}",
        ends_on=f"{end:%Y-%m-%d}",
        days=(end - start).days,
    )
