"""Read `alertmanager.yml`, or an AlertmanagerConfig's spec. Nothing of a receiver is kept but its kinds."""

import re
from datetime import datetime

from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.alerting.intervals import covers_all_time, covers_no_time
from trueup.collectors.repo.alerting.selection import is_placeholder
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.placed import Placed
from trueup.parsers.matchers import accepts, parse_matchers
from trueup.parsers.routing import Inhibition, Route, Routing
from trueup.parsers.selectors import Matcher
from trueup.redact import redacted

MAX_DEPTH = 50
_ROUTE_KEYS = {"receiver", "continue", "match", "matchre", "matchers", "routes", "labels"}
_ROUTE_KEYS |= {"groupby", "groupwait", "groupinterval", "repeatinterval"}
_ROUTE_KEYS |= {"mutetimeintervals", "activetimeintervals"}
_INTEGRATION = re.compile(r"(\w{1,30}?)(?:_configs|Configs)")


def read_routing(config: Placed, now: datetime, prefix: str = "", default_receiver: str = "") -> Routing:
    """`prefix` goes before each receiver's name, as the operator puts it. Raises `Unreadable`."""
    _require(config, dict, "route")
    _require(config, list, "receivers", "inhibit_rules", "time_intervals", "mute_time_intervals")
    intervals = {
        _text(one["name"]): [spec.bare() for spec in _either(one, "time_intervals").items()]
        for key in ("time_intervals", "mute_time_intervals")
        for one in _either(config, key).items()
    }

    def muted_by(node: Placed) -> str | None:
        mutes, actives = (
            [_text(name) for name in _either(node, key).items()]
            for key in ("mute_time_intervals", "active_time_intervals")
        )
        if undefined := [name for name in (*mutes, *actives) if name not in intervals]:
            raise _refused(node, f"the time interval {undefined[0]} is not defined")
        if mutes and covers_all_time([spec for name in mutes for spec in intervals.get(name, ())], now):
            return ", ".join(mutes)
        never = actives and all(covers_no_time(intervals[name], now) for name in actives)
        return ", ".join(actives) if never else None

    def route(node: Placed, inherited: str, depth: int) -> Route:
        if depth > MAX_DEPTH:
            raise Unreadable(f"its routes are nested more than {MAX_DEPTH} deep, the limit")
        if stray := [key for key in node.fields() if str(key).replace("_", "").lower() not in _ROUTE_KEYS]:
            raise _refused(node, f"a route has no key `{redacted(str(stray[0]))}`")
        _require(node, list, "matchers", "routes")
        _require(node, dict, "match", "match_re")
        receiver = prefix + name if (name := _text(node["receiver"])) else inherited
        return Route(
            receiver=receiver,
            matchers=_matchers(node, ""),
            continues=node["continue"].value is True,
            muted_by=muted_by(node),
            routes=[route(child, receiver, depth + 1) for child in node["routes"].items()],
            path=node.place.path,
            line=node.place.line,
        )

    return Routing(
        route=route(config["route"], default_receiver, 0),
        receivers={prefix + _text(one["name"]): _integrations(one) for one in config["receivers"].items()},
        inhibitions=[
            Inhibition(
                source=_matchers(one, "source_"),
                target=_matchers(one, "target_"),
                equal=[_text(label) for label in one["equal"].items()],
                path=one.place.path,
                line=one.place.line,
            )
            for one in _either(config, "inhibit_rules").items()
        ],
    )


def _refused(node: Placed, why: str) -> Unreadable:
    where = f"line {node.place.line}: " if node.place.line else ""
    return Unreadable(f"{where}{why}, so Alertmanager would refuse it. Check it with `amtool check-config`")


def _require(node: Placed, kind: type, *keys: str) -> None:
    for key in keys:
        if not isinstance(node[key].value, kind | None):
            raise _refused(node[key], f"`{key}` is not a {'list' if kind is list else 'mapping'}")


def _either(node: Placed, key: str) -> Placed:
    """The operator spells the same keys in camel case."""
    camel = re.sub(r"_(\w)", lambda letter: letter[1].upper(), key)
    return node[camel] if node[key].value is None else node[key]


def _text(node: Placed) -> str:
    return "" if isinstance(node.value, dict | list) else redacted(spelled(node.value))


def _integrations(receiver: Placed) -> list[str]:
    _require(receiver, list, *filter(_INTEGRATION.fullmatch, map(str, receiver.fields())))
    named = (_INTEGRATION.fullmatch(str(key)) for key, one in receiver.fields().items() if one.value)
    return sorted(found[1].lower() for found in named if found)


def _matchers(node: Placed, side: str) -> list[Matcher]:
    matchers = [
        Matcher(str(label), op, _text(value))
        for key, op in (("match", "="), ("match_re", "=~"))
        for label, value in node[side + key].fields().items()
    ]
    for item in (*node[f"{side}matchers"].items(), *_either(node, f"{side}match").items()):
        if isinstance(item.value, dict) and "name" in item.value:
            op = _text(item["matchType"]) or ("=~" if item["regex"].value is True else "=")
            matchers.append(Matcher(_text(item["name"]), op, _text(item["value"])))
            continue
        try:
            matchers += parse_matchers(_text(item) or "?")
        except ValueError as error:
            raise _refused(item, str(error)) from None
    if any(accepts(one, "") is None and not is_placeholder(one.value) for one in matchers):
        raise _refused(node, "a matcher's pattern is not valid")
    return matchers
