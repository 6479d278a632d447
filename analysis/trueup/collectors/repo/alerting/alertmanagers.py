"""Each declared Alertmanager's routing, put together as the Prometheus operator does it."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.repo.alerting.config import read_routing
from trueup.collectors.repo.alerting.selection import is_placeholder
from trueup.collectors.repo.alerting.stack import ALERTMANAGER_FILE, Member, Stack
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.placed import Placed
from trueup.parsers.routing import Route, Routing
from trueup.parsers.selectors import Matcher
from trueup.tables.alert_delivery import StoredRouting
from trueup.tables.drift import SET_AT_DEPLOY
from trueup.tables.sources import Unread

_CONFIG_KEY = re.compile(r"alertmanager[\w.-]*\.ya?ml")
_DEVELOPMENT = re.compile(
    r"(?i)docker|compose|local|devenv|devcontainer|(?<![a-z])(?:dev|demo|hack)(?![a-z])"
)
# What the operator and the charts route to when they are given nothing.
_NULL = "null"
_UNSEEN = "(not seen)"
_Row = StoredRouting | Unread


class Alertmanagers:
    def __init__(self, stack: Stack, now: datetime, is_mentioned: Callable[[str], bool]) -> None:
        """`is_mentioned` says whether any file gives something this name, as an encrypted Secret does."""
        self._stack, self._now, self._is_mentioned = stack, now, is_mentioned
        self._holders = [one for one in stack.of("Secret", "ConfigMap") if _config_path(one)]
        self._fragments = sorted(
            stack.of("AlertmanagerConfig"), key=lambda one: (one.namespace or "", one.name)
        )

    def rows(self) -> Iterator[_Row]:
        servers = self._stack.of("Alertmanager")
        used = {name for server in servers for name in _secret_names(server)}
        for server in servers:
            yield from self._read(server, self._of_server)
        generated = [file for holder in self._holders if (file := self._file_behind(holder))]
        files = [one for one in self._stack.of(ALERTMANAGER_FILE) if one not in generated]
        for member in (*files, *(one for one in self._holders if one.name not in used)):
            yield from self._read(member, self._of_file)
        if self._fragments and not servers:
            yield from self._read(self._fragments[0], self._of_fragments_alone)

    def _read(self, member: Member, read: Callable[[Member], tuple[Routing, str | None]]) -> Iterator[_Row]:
        where = member.where()
        try:
            routing, doubt = read(member)
        except Unreadable as error:
            reason = f"its alert routing is not read: {error}"
            yield Unread(env=self._stack.env, repo=where["repo"], path=where["path"] or "", reason=reason)
            routing, doubt = Routing(route=Route(receiver=_UNSEEN)), reason
        if routing.route.path:
            where |= {"path": routing.route.path, "line": routing.route.line}
        named = member.kind == "Alertmanager" and "/".join(filter(None, (member.namespace, member.name)))
        yield StoredRouting(
            side="declared",
            env=self._stack.env,
            name=named or where["path"] or member.name,
            routing=routing.to_json(),
            doubt=member.doubt or doubt,
            is_plain_file=member.kind == ALERTMANAGER_FILE and not member.is_values,
            is_for_development=not member.origin.env and bool(_DEVELOPMENT.search(where["path"] or "")),
            **where,
        )

    def _file_behind(self, holder: Member) -> Member | None:
        """The file that a generator made it from, which has the lines to point at."""
        with suppress(Unreadable):
            config = _config_in(holder).value
            return next((one for one in self._stack.of(ALERTMANAGER_FILE) if one.spec() == config), None)
        return None

    def _whole(self, member: Member) -> Routing:
        file = member if member.kind == ALERTMANAGER_FILE else self._file_behind(member)
        routing = read_routing(file.declared.placed("spec") if file else _config_in(member), self._now)
        for name in (way[-1].receiver for way in routing.route.walk()):
            if name not in routing.receivers and not (is_placeholder(name) or member.is_values):
                raise Unreadable(f"the receiver `{name}` is not defined, so Alertmanager would refuse it")
        return routing

    def _of_file(self, member: Member) -> tuple[Routing, str | None]:
        routing = self._whole(member)
        if self._fragments and not self._stack.of("Alertmanager"):
            self._add_fragments(routing, self._fragments, None)
            return routing, "git does not show whether the Alertmanager takes in its AlertmanagerConfigs"
        return routing, None

    def _of_fragments_alone(self, _first: Member) -> tuple[Routing, str | None]:
        routing = Routing(route=Route(receiver=_UNSEEN))
        self._add_fragments(routing, self._fragments, None)
        return routing, "git holds AlertmanagerConfigs, but not the Alertmanager that takes them in"

    def _of_server(self, server: Member) -> tuple[Routing, str | None]:
        main = dig(server.spec("alertmanagerConfiguration"), "name")
        routing, doubt = self._base(server, main)
        taken = {
            id(one): self._stack.takes_in(server, "alertmanagerConfig", one)
            for one in self._fragments
            if one.name != main
        }
        fragments = [one for one in self._fragments if taken.get(id(one), False) is not False]
        self._add_fragments(routing, fragments, server)
        return routing, doubt or next((one.doubt for one in fragments if one.doubt), None)

    def _base(self, server: Member, main: object) -> tuple[Routing, str | None]:
        unseen = Routing(route=Route(receiver=_UNSEEN))
        if main:
            if own := next((one for one in self._fragments if one.name == main), None):
                return read_routing(own.declared.placed("spec"), self._now), own.doubt
            return unseen, f"its AlertmanagerConfig {main} was not found in git"
        names = _secret_names(server)
        if holder := next((one for one in self._holders if one.name in names), None):
            return self._whole(holder), holder.doubt
        if server.is_values and not names and not server.spec("useExistingSecret"):
            config = server.declared.placed("config")
            if not (config["receivers"].value or server.release):
                return unseen, "its values give no receivers, which may come from values outside git"
            routing = read_routing(config, self._now, default_receiver=_NULL)
            routing.receivers.setdefault(_NULL, [])
            return routing, None
        if server.is_values or server.spec("configSecret") or self._is_mentioned(names[0]):
            return unseen, "its main configuration is in a Secret that git does not hold in the clear"
        # Nothing in git makes that Secret, but somebody may have.
        return unseen, None

    def _add_fragments(self, routing: Routing, fragments: list[Member], server: Member | None) -> None:
        strategy = server.spec("alertmanagerConfigMatcherStrategy", "type") if server else None
        routes = []
        for one in fragments:
            prefix = "/".join(filter(None, (one.namespace, one.name))) + "/"
            part = read_routing(one.declared.placed("spec"), self._now, prefix, routing.route.receiver)
            is_home = server and one.namespace in (None, server.namespace or one.namespace)
            if not (
                strategy == "None" or (strategy == "OnNamespaceExceptForAlertmanagerNamespace" and is_home)
            ):
                known = one.namespace and not is_placeholder(one.namespace)
                part.route.enforced = Matcher(
                    "namespace", "=", str(one.namespace if known else SET_AT_DEPLOY)
                )
                for rule in part.inhibitions:
                    rule.source.append(part.route.enforced)
                    rule.target.append(part.route.enforced)
            part.route.continues = True
            routes += [part.route] if one.spec("route") else []
            routing.receivers |= part.receivers
            routing.inhibitions += part.inhibitions
        routing.route.routes[:0] = routes


def _secret_names(server: Member) -> list[str]:
    if named := server.spec("configSecret"):
        return [str(named)]
    return [] if server.is_values else [f"alertmanager-{server.name}"]


def _config_path(holder: Member) -> tuple[str, str] | None:
    for section in ("stringData", "data"):
        entries = holder.declared.obj.get(section)
        for key, text in entries.items() if isinstance(entries, dict) else ():
            if _CONFIG_KEY.fullmatch(str(key)) and isinstance(text, str):
                return section, key
    return None


def _config_in(holder: Member) -> Placed:
    section, key = _config_path(holder) or ("", "")
    text, place = holder.declared.obj[section][key], holder.declared.locate((section, key))
    is_encoded = holder.kind == "Secret" and section == "data"
    try:
        documents = parse(base64.b64decode(text) if is_encoded else text, key)
    except (Unreadable, ValueError):
        # The parser's own words may quote a credential.
        raise Unreadable(f"{key} is not plain YAML; it may be a template, or encrypted") from None
    config = Placed(dig(documents, 0), place, None if is_encoded else place.line)
    if not isinstance(config["route"].value, dict):
        raise Unreadable(f"{key} has no `route`")
    return config
