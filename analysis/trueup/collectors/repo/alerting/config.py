"""Read `alertmanager.yml`, or an AlertmanagerConfig's spec. Nothing of a receiver is kept but its kinds."""

import re
from datetime import datetime

from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.alerting.intervals import covers_all_time, covers_no_time
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.placed import Placed
from trueup.parsers.matchers import parse_matchers
from trueup.parsers.routing import Inhibition, Route, Routing
from trueup.parsers.selectors import Matcher
from trueup.redact import redacted

MAX_DEPTH = 50
_INTEGRATION = re.compile(r"(\w{1,30}?)(?:_configs|Configs)")


def read_routing(config: Placed, now: datetime, prefix: str = "", default_receiver: str = "") -> Routing:
    """`prefix` goes before each receiver's name, as the operator puts it. Raises `Unreadable`."""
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
        if mutes and covers_all_time([spec for name in mutes for spec in intervals.get(name, ())], now):
            return ", ".join(mutes)
        never = actives and all(
            name in intervals and covers_no_time(intervals[name], now) for name in actives
        )
        return ", ".join(actives) if never else None

    def route(node: Placed, inherited: str, depth: int) -> Route:
        if depth > MAX_DEPTH:
            raise Unreadable(f"its routes are nested more than {MAX_DEPTH} deep, the limit")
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


def _either(node: Placed, key: str) -> Placed:
    """The operator spells the same keys in camel case."""
    camel = re.sub(r"_(\w)", lambda letter: letter[1].upper(), key)
    return node[camel] if node[key].value is None else node[key]


def _text(node: Placed) -> str:
    return "" if isinstance(node.value, dict | list) else redacted(spelled(node.value))


def _integrations(receiver: Placed) -> list[str]:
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
            where = f"line {item.place.line}: " if item.place.line else ""
            raise Unreadable(f"{where}{error}. Check it with `amtool check-config`") from None
    return matchers
