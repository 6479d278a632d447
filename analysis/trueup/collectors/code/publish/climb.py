"""Climb from each sink through the functions that only carry an event, to the calls where it starts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from trueup.collectors.code.callers import CallGraph
from trueup.collectors.code.flow import Origins, arguments_for, local, origins, part
from trueup.collectors.code.ir import Expr, Function, TypeDecl
from trueup.collectors.code.program import Program
from trueup.collectors.code.publish import roles
from trueup.collectors.code.publish.sinks import SinkFinder, select
from trueup.collectors.code.publish.untraced import UNTRACED, publisher_like_calls, sends_beside_a_producer
from trueup.collectors.code.publish.wiring import wired
from trueup.collectors.code.publish.wrappers import DeclaredWrappers
from trueup.collectors.code.resolve import Resolver
from trueup.collectors.code.services import Service
from trueup.config.code import Sink
from trueup.tables.code import SiteKind

_TYPE_FIELDS = ("eventType", "event_type", "eventName", "topic", "type")


@dataclass(frozen=True)
class Hop:
    """One call on the way from a site to a sink."""

    call: Expr
    kind: SiteKind
    sink: Sink
    payload: list[Expr]
    topics: list[Expr]
    # The constant topic, from this call or else from one below it.
    topic: str | None = None
    # The carrier that this call enters, and the next call inside it. None at the sink.
    callee: Function | None = None
    below: Hop | None = None
    # The event reaches this call through a closure, so an error may not come back.
    is_deferred: bool = False

    def chain(self) -> Iterator[Hop]:
        """This call and each one below it, down to the sink."""
        hop: Hop | None = self
        while hop:
            yield hop
            hop = hop.below

    @property
    def via(self) -> str:
        *carriers, last = self.chain()
        receiver = last.call.receiver
        client = ".".join(filter(None, (receiver.name if receiver else None, last.call.name)))
        titles = [hop.callee.title for hop in carriers if hop.callee]
        return " -> ".join([*titles, f"{client} ({self.sink.system})"])


@dataclass(frozen=True)
class Publishing:
    sites: list[Hop]
    # The catalogue's calls, outbox inserts among them.
    sinks: list[Hop]
    # Knows the names of this repository's outboxes.
    finder: SinkFinder


def publishing(program: Program) -> Publishing:
    return program.shared(_analyse)


def _analyse(program: Program) -> Publishing:
    climb = _Climb(program, {})
    if climb.polled_stores:
        again = _Climb(program, climb.polled_stores)
        # What nothing is seen to write to is no outbox.
        climb = again if len(again.sinks) > len(climb.sinks) else climb
    agreed = (_agreed(program, hops) for hops in climb.sites.values())
    sites = sorted(agreed, key=lambda hop: (hop.call.file.path, hop.call.lines))
    return Publishing(sites, climb.sinks, climb.finder)


def _agreed(program: Program, hops: list[Hop]) -> Hop:
    """One site for a call that reaches several sinks."""
    stored = [hop for hop in hops if hop.kind == "outbox"]
    sent = [hop for hop in hops if hop.kind == "direct"]
    for send in sent if stored else ():
        forks = [_fork(store, send) for store in stored]
        if all(forks):
            # One implementation of an interface stores and another sends; only the wiring can tell.
            return _by_wiring(program, [fork for fork in forks if fork], stored, send)
    return max(stored or sent or hops, key=lambda hop: hop.below is not None)


def _fork(store: Hop, send: Hop) -> tuple[Hop, Hop] | None:
    """Where one call enters two different functions. None where a single function both stores and sends."""
    for one, other in zip(store.chain(), send.chain(), strict=False):
        if one.call.node == other.call.node and one.callee is not other.callee:
            return one, other
    return None


def _by_wiring(program: Program, forks: list[tuple[Hop, Hop]], stored: list[Hop], send: Hop) -> Hop:
    def owner(hop: Hop) -> TypeDecl | None:
        return hop.callee.file.front.owner(program, hop.callee) if hop.callee else None

    storing, sending = [owner(one) for one, _ in forks], owner(forks[0][1])
    chosen = wired(program, forks[0][0].call, set(filter(None, (*storing, sending))))
    if chosen == {sending}:
        return send
    if chosen and sending not in chosen:
        return next(hop for hop, its_owner in zip(stored, storing, strict=True) if its_owner in chosen)
    return replace(send, kind="unresolved")


class _Climb:
    def __init__(self, program: Program, polled: Mapping[str, set[Service]]) -> None:
        self._program = program
        self._resolver, self._graph = program.shared(Resolver), program.shared(CallGraph)
        self._declared = program.shared(DeclaredWrappers)
        self.finder = SinkFinder(program, polled)
        self.sites: dict[object, list[Hop]] = defaultdict(list)
        self.polled_stores: dict[str, set[Service]] = defaultdict(set)
        self._climbed: set[tuple[Function, SiteKind]] = set()
        self.sinks = [
            Hop(call, sink.kind, sink, _payload(call, sink), _topics(call, sink))
            for call, sink in self.finder.find()
            if sink.kind != "ignore"
        ]
        # In `insert(outbox).values(row)` the last call is the one that is given the event.
        chained = {hop.call.receiver for hop in self.sinks if hop.kind == "outbox"}
        self.sinks = [hop for hop in self.sinks if hop.kind != "outbox" or hop.call not in chained]
        known = {hop.call for hop in self.sinks}
        untraced = {
            *publisher_like_calls(program, known, self.finder.ignored),
            *sends_beside_a_producer(program, known | self.finder.ignored),
        }
        self.sinks += [
            Hop(call, "unresolved", UNTRACED, list(call.parts), select(call, UNTRACED.topic))
            for call in sorted(untraced, key=lambda one: (one.file.path, one.lines))
        ]
        queue = [hop for hop in self.sinks if not self._is_wake_up(hop)]
        for hop in queue:
            queue += self._step(hop)

    def _is_wake_up(self, hop: Hop) -> bool:
        return bool(hop.payload) and all(self._resolver.constant(value) == "" for value in hop.payload)

    def _step(self, hop: Hop) -> list[Hop]:
        """Record the hop as a site, or return the calls of the function that carries it."""
        for around in hop.call.file.syntax.functions_around(hop.call.node):
            around.owner = around.file.front.owner(self._program, around)
        topics = hop.topics or self._type_fields(hop)
        payload, topic = origins(hop.payload), origins(topics)
        if handed := roles.behind_closure(payload, hop.call):
            payload.handed, hop = handed, replace(hop, is_deferred=True)
        own_topic = next(filter(None, map(self._resolver.constant, topics)), None)
        hop = replace(hop, topic=own_topic or hop.topic)
        if hop.kind == "outbox" and roles.saves_stored_row(payload, self.finder):
            return []
        is_send = hop.kind in ("direct", "unresolved")
        if is_send and roles.republishes(hop.call, own_topic, topic, payload):
            return self._site(replace(hop, kind="retry"))
        if is_send and roles.sends_stored_rows(hop.call, payload, self.finder):
            self._note_store(hop, payload)
            return self._site(replace(hop, kind="relay"))
        names_event = bool(own_topic) or any(map(_looks_constant, topics))
        names_event = names_event and not self._is_shared_stream(hop, payload)
        if (function := roles.sends_itself(payload, hop.call)) and (callers := self._graph.callers(function)):
            above = self._above(hop, function, callers, payload, topic)
            return [replace(one, payload=[one.call.receiver] if one.call.receiver else []) for one in above]
        if function := roles.carrier(payload, topic, names_event, hop.call):
            callers = self._graph.callers(function)
            if not callers and hop.kind == "direct" and self._graph.is_named_elsewhere(function):
                # It is used in a way that cannot be followed, so any number of sites may lie behind it.
                return self._site(
                    replace(hop, kind="unresolved" if roles.is_general_purpose(function, topic) else "direct")
                )
            if callers or roles.is_general_purpose(function, topic):
                return self._above(hop, function, callers, payload, topic)
        if is_send and roles.lives_in_relay(hop.call):
            return self._site(replace(hop, kind="relay"))
        if is_send:
            self._note_store(hop, payload)
        return self._site(hop)

    def _note_store(self, hop: Hop, payload: Origins) -> None:
        store = roles.polled_store(hop.call, payload, self.finder)
        if store and "outbox" not in store.lower():
            rows = (self._resolver.value(expr).type for expr in payload.expressions if expr.kind == "call")
            definers = {row.file.service for row in rows if row and store in row.name}
            self.polled_stores[store] |= {hop.call.file.service, *definers}

    def _is_shared_stream(self, hop: Hop, payload: Origins) -> bool:
        """A fixed topic does not name the event when the event's type is handed in with its payload."""
        return not hop.below and len(payload.handed) > 1 and any(map(roles.names_topic, payload.handed))

    def _type_fields(self, hop: Hop) -> list[Expr]:
        found = (part(value, name) for name in _TYPE_FIELDS for value in hop.payload)
        return [expr for expr in found if expr][:1]

    def _site(self, hop: Hop) -> list[Hop]:
        if not self._declared.hold(hop.call):
            self.sites[hop.call.file, hop.call.node].append(hop)
        return []

    def _above(
        self, hop: Hop, function: Function, callers: list[Expr], payload: Origins, topic: Origins
    ) -> list[Hop]:
        if (function, hop.kind) in self._climbed:
            return []
        self._climbed.add((function, hop.kind))
        carried = [one for one in payload.handed if one.parameter.function is function]
        naming = [one for one in topic.handed if one.parameter.function is function]
        naming = naming or list(filter(roles.names_topic, carried))
        for call in self._graph.untraced_calls(function) if hop.kind == "direct" else ():
            self._site(replace(hop, call=call, kind="unresolved", topic=None, callee=function, below=hop))
        return [
            replace(
                hop,
                call=call,
                kind=self._declared.kind_of(function, call) or hop.kind,
                payload=[value for one in carried for value in arguments_for(one, call)],
                topics=[value for one in naming for value in arguments_for(one, call)],
                is_deferred=False,
                callee=function,
                below=hop,
            )
            for call in callers
            # A wrapper that retries by calling itself adds no site.
            if function not in call.file.syntax.functions_around(call.node)
            and call not in self._declared.calls
        ]


def _topics(call: Expr, sink: Sink) -> list[Expr]:
    """In `send(record)`, an overload of `send(topic, record)`, the first argument is no topic."""
    payload = select(call, sink.payload)
    return [topic for topic in select(call, sink.topic) if payload != [topic] or topic.kind == "text"]


def _payload(call: Expr, sink: Sink) -> list[Expr]:
    """An active record, `new Outbox(event).save()`, is its own payload."""
    if sink.kind == "outbox" and call.receiver:
        row = local(call.receiver) if call.receiver.kind == "name" else None
        made = row.values if row else [call.receiver]
        is_row = (row and not call.parts) or any(value.kind == "new" and value.parts for value in made)
        if call.name.lower() == "save" and is_row:
            return [call.receiver, *select(call, sink.payload)]
    return select(call, sink.payload)


def _looks_constant(expr: Expr) -> bool:
    """A constant from another package, whose value cannot be seen, or a choice between constants."""
    if expr.kind == "choice":
        return all(one.kind == "text" or _looks_constant(one) for one in expr.parts)
    return expr.kind in ("name", "member") and len(expr.name) > 1 and expr.name.isupper()
