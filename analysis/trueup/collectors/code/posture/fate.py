"""Follow a failed publish up its chain of calls, to the place that loses it, if there is one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from trueup.collectors.code.flow import origins
from trueup.collectors.code.front_end import children, pick, pick_text
from trueup.collectors.code.posture import go_errors, guards
from trueup.collectors.code.posture.dialects import DIALECTS
from trueup.collectors.code.posture.handlers import Handler, is_discarded, of_clause, of_promise, read
from trueup.collectors.code.program import Program
from trueup.collectors.code.publish.climb import Hop, publishing
from trueup.collectors.code.publish.wrappers import DeclaredWrappers
from trueup.tables.posture import Fate

# A handler of `JsonProcessingException` alone lets a broker's error through.
_CATCHES_PUBLISH = re.compile(
    r"\b(Base|Runtime|Execution|Completion|IO|OS|Connection|Client|Sdk\w*)?(Exception|Error)\b|Throwable"
    r"|(?i:kafka|amqp|rabbit|redis|nats|sqs|sns|broker|publish|produce|messaging|servicebus|boto|jms)"
)
_BACKGROUND = re.compile(
    r"setTimeout|setImmediate|nextTick|queueMicrotask|create_task|ensure_future|runAsync|launch|allSettled"
)
_FUTURE_CALLBACKS = ("whenComplete", "whenCompleteAsync", "exceptionally", "handle", "addCallback")
_MARKS_SENT = re.compile(r"(mark|set)\w*(sent|published|processed|dispatched|done)|delete", re.IGNORECASE)
_SETTLES = re.compile(rf"{_MARKS_SENT.pattern}|remove|ExecuteDelete", re.IGNORECASE)
# By language, the system and method of each send that only queues.
_QUEUES = {
    "csharp": "Kafka Produce",
    "go": "Kafka (?:Produce|ProduceChannel|TryProduce|Input)|NATS PublishAsync|Google Pub/Sub Publish",
    "java": "Kafka send\\w*|Google Pub/Sub publish",
    "kotlin": "Kafka send\\w*|Google Pub/Sub publish",
    "python": "Kafka (?:produce|send)|Google Pub/Sub publish",
    "typescript": "Kafka produce",
}
_WAITS = re.compile(
    r"(?i)\.flush\(|commitTransaction|deliver\w*(?:chan|report)|<-|\.Get\(ctx|PublishAsyncComplete"
)
_NO_CLIENT = "skips the publish where none is configured"
_KEEPS_EVENT = re.compile(r"publish|produce|enqueue|save|store|persist|insert|push|retry", re.IGNORECASE)
_WORDS = {"silent": "drops", "logged": "only logs", "counted": "only counts"}


@dataclass(frozen=True)
class Stop:
    """A place that an error does not get past, or where it is lost from sight."""

    fate: Fate
    hop: Hop
    node: SgNode
    how: str
    handler: Handler | None = None


def stop_of(program: Program, site: Hop) -> Stop | None:
    """None when the error reaches the caller of the function that holds the site."""
    hops = list(site.chain())[::-1]
    doubt = _unseen_body(program, hops[0])
    if queued := _only_queued(site, hops[0]):
        if queued.fate == "swallowed":
            return queued
        doubt = doubt or queued
    for hop, above in zip(hops, [*hops[1:], None], strict=True):
        for stop in _stops(hop):
            if stop.fate == "unseen":
                doubt = doubt or stop
            elif (
                stop.handler
                and stop.handler.returns_failure
                and not (above and is_discarded(above.call.node))
            ):
                continue
            elif _falls_back_to_outbox(program, stop) or (not above and _leaves_row(site, stop)):
                return doubt or Stop("retried", hop, stop.node, "leaves the event in the outbox for a retry")
            elif taker := _takes_over(stop):
                doubt = doubt or Stop("unseen", hop, stop.node, f"hands the event to {taker} instead")
            else:
                return stop
    return doubt


def _only_queued(site: Hop, sink: Hop) -> Stop | None:
    """The client has taken the event, and the broker may still refuse it."""
    call, function = sink.call, sink.call.file.syntax.named_function_around(sink.call.node)
    queues = _QUEUES.get(call.file.front.name)
    if not (function and queues and re.fullmatch(queues, f"{sink.sink.system} {call.name}")):
        return None
    bodies = [hop.call.file.syntax.named_function_around(hop.call.node) for hop in site.chain()]
    is_told = any(part.kind == "function" or part.label in ("callback", "on_delivery") for part in call.parts)
    is_taken = call.file.front.name != "go" and not is_discarded(call.node)
    if (
        is_told
        or is_taken
        or _is_awaited(call.node)
        or any(one and _WAITS.search(one.node.text()) for one in bodies)
    ):
        return None
    later = site.call.file.syntax.calls_in(bodies[0].node) if bodies[0] and site.kind == "relay" else []
    if settles := next(
        (one for one in later if _SETTLES.match(one.name) and one.lines > site.call.lines), None
    ):
        return Stop(
            "swallowed",
            site,
            settles.node,
            f"calls {settles.name} while {call.name} has only queued the event",
        )
    return Stop("unseen", sink, call.node, f"does not wait for the result of {call.name}")


def _is_awaited(node: SgNode) -> bool:
    parent = node.parent()
    return bool(parent and parent.kind().startswith("await"))


def _unseen_body(program: Program, sink: Hop) -> Stop | None:
    is_declared = sink.call in program.shared(DeclaredWrappers).calls
    if sink.kind == "unresolved" or is_declared or "wrapper" in sink.sink.system.lower():
        return Stop("unseen", sink, sink.call.node, f"calls {sink.call.name}, whose body was not followed")
    return None


def _stops(hop: Hop) -> Iterator[Stop]:
    """What stands between one call and the caller of the named function around it, innermost first."""
    call, syntax = hop.call, hop.call.file.syntax
    if hop.is_deferred:
        yield Stop("unseen", hop, call.node, "publishes in a closure, which may run later")
    dialect, function = DIALECTS[syntax.front.name], syntax.named_function_around(call.node)
    if syntax.front.name == "go":
        yield from _go_stops(hop)
    if not hop.below and hop.kind != "outbox" and call.target and _is_optional(call.target.node):
        yield Stop("swallowed", hop, call.node, "skips the publish when there is no client")
    # The outermost link of the chain of methods on the call's result.
    result = inner = call.node
    for node in call.node.ancestors():
        if function and node == function.node:
            break
        if node.kind() in syntax.front.calls:
            result = node if node.range().start.index == result.range().start.index else result
            yield from _call_stops(hop, node, inner)
        elif node.kind() in dialect.tries and inner == pick(node, dialect.tries[node.kind()]):
            yield from _try_stops(hop, node, result)
        elif node.kind() == "with_statement" and _suppresses(node):
            yield Stop("swallowed", hop, node, "suppresses the error")
        elif skip := guards.early_return(call, inner) or guards.only_when_connected(call, node, inner):
            condition = pick_text(skip.node, dialect.condition) or ""
            how = (
                _NO_CLIENT
                if re.fullmatch(r"\w+ [!=]= nil", condition)
                else "returns without an error when not connected"
            )
            yield Stop("swallowed", hop, skip.node, how, skip)
        inner = node
    if _is_left_running(hop, result):
        if hop.callee:
            yield Stop("swallowed", hop, call.node, f"does not await {call.name}")
        else:
            yield Stop("unseen", hop, call.node, f"does not wait for the result of {call.name}")


def _go_stops(hop: Hop) -> Iterator[Stop]:
    if hop.callee and not go_errors.returns_error(hop):
        return
    handler = go_errors.handler_of(hop) if go_errors.returns_error(hop) else None
    if not handler:
        yield Stop("unseen", hop, hop.call.node, f"passes on the result of {hop.call.name}")
    elif not handler.propagates:
        yield _lost_in(hop, handler)
    elif any(above.kind() == "go_statement" for above in hop.call.node.ancestors()):
        yield Stop("unseen", hop, hop.call.node, "publishes in a goroutine")


def _call_stops(hop: Hop, node: SgNode, inner: SgNode) -> Iterator[Stop]:
    syntax = hop.call.file.syntax
    outer = syntax.expression(node)
    is_chained = outer.receiver is not None and _holds(outer.receiver.node, hop.call.node)
    if is_chained and (handler := of_promise(syntax, node)):
        if not handler.propagates:
            yield _lost_in(hop, handler)
    elif is_chained and outer.name in _FUTURE_CALLBACKS and outer.parts:
        handler = read(syntax, Handler(node), outer.parts[-1].node, None)
        if is_discarded(node) or (outer.name == "exceptionally" and not handler.propagates):
            yield Stop("swallowed", hop, node, f"leaves the error to a callback of {outer.name}", handler)
    elif outer.name == "runCatching":
        whole = node
        while (above := whole.parent()) and above.kind() in ("navigation_expression", "call_expression"):
            whole = above
        if is_discarded(whole) and not re.search(r"getOrThrow|\bthrow\b", whole.text()[len(node.text()) :]):
            yield Stop("swallowed", hop, node, "drops the result of runCatching")
    elif not is_chained and (
        _BACKGROUND.fullmatch(outer.name) or (outer.name == "forEach" and inner.text().startswith("(async"))
    ):
        yield Stop("unseen", hop, node, f"hands the publish to {outer.name}")


def _try_stops(hop: Hop, attempt: SgNode, result: SgNode) -> Iterator[Stop]:
    syntax = hop.call.file.syntax
    dialect, parent = DIALECTS[syntax.front.name], result.parent()
    # A promise that is returned without `await` fails after the `try` has ended.
    if dialect.awaits and parent and parent.kind() == "return_statement" and _fails_later(hop):
        return
    handlers = (of_clause(syntax, one) for one in children(attempt) if one.kind() == dialect.clause)
    handler = next((one for one in handlers if not one.caught or _CATCHES_PUBLISH.search(one.caught)), None)
    if handler and not handler.propagates and not _throws_after_attempts(hop, attempt):
        yield _lost_in(hop, handler)


def _throws_after_attempts(hop: Hop, attempt: SgNode) -> bool:
    """Success returns from within the `try`, so a `throw` below it reports the failure."""
    syntax = hop.call.file.syntax
    dialect, function = DIALECTS[syntax.front.name], syntax.named_function_around(attempt)
    protected = pick_text(attempt, dialect.tries[attempt.kind()]) or ""
    return bool(function and re.search(r"\b(return|break)\b", protected)) and any(
        jump.range().start.index >= attempt.range().end.index and jump.text().startswith(("throw", "raise"))
        for jump in syntax.find(dialect.jumps, function.node if function else None)
    )


def _lost_in(hop: Hop, handler: Handler) -> Stop:
    return Stop("swallowed", hop, handler.node, f"{_WORDS[handler.posture]} the error", handler)


def _fails_later(hop: Hop) -> bool:
    dialect = DIALECTS[hop.call.file.front.name]
    if hop.callee:
        signature = hop.callee.node.text().partition(hop.callee.body.text() if hop.callee.body else "{")[0]
        return dialect.awaits and bool(re.search(r"\basync\b|\bPromise<|\bTask\b", signature))
    if hop.call.file.front.name == "csharp" and not hop.call.name.endswith("Async"):
        return False
    return hop.kind != "outbox" and bool(re.search(dialect.deferred, hop.sink.system))


def _is_left_running(hop: Hop, result: SgNode) -> bool:
    parent = result.parent()
    if hop.call.file.front.name == "go" or not parent or parent.kind().startswith("await"):
        return False
    is_waited_for = result != hop.call.node and not hop.callee
    return (
        not is_waited_for and is_discarded(result) and _fails_later(hop) and "Wait" not in result.text()[-12:]
    )


def _leaves_row(site: Hop, stop: Stop) -> bool:
    """A relay that goes on after a failure, unless it then marks the row as sent all the same."""
    if site.kind != "relay":
        return False
    attempt, syntax = stop.node.parent(), site.call.file.syntax
    if not attempt or attempt.kind() not in DIALECTS[syntax.front.name].tries:
        return True
    if re.search(r"\b(continue|break|return)\b", stop.node.text()):
        return True
    following = (one for one in attempt.next_all() if not re.match(r"if\b", one.text()))
    return not any(_MARKS_SENT.match(call.name) for one in following for call in syntax.calls_in(one))


def _falls_back_to_outbox(program: Program, stop: Stop) -> bool:
    if not (stop.handler and stop.handler.calls):
        return False
    return not program.shared(_outbox_writes).isdisjoint(call.node for call in stop.handler.calls)


def _takes_over(stop: Stop) -> str | None:
    """The call in a handler that is given the event, such as a failover store's."""
    calls = [call for call in stop.handler.calls if _KEEPS_EVENT.match(call.name)] if stop.handler else []
    event = set(origins(stop.hop.payload).variables) if calls else set()
    return next((call.name for call in calls if event.intersection(origins(call.parts).variables)), None)


def _outbox_writes(program: Program) -> set[SgNode]:
    found = publishing(program)
    sites = (site for site in (*found.sites, *found.sinks) if site.kind == "outbox")
    return {hop.call.node for site in sites for hop in site.chain()}


def _suppresses(statement: SgNode) -> bool:
    found = re.search(r"\bsuppress\((.*)\)", pick_text(statement, "0") or "")
    return bool(found and _CATCHES_PUBLISH.search(found[1]))


def _is_optional(callee: SgNode) -> bool:
    return bool(re.search(r"\?\s*\.\w+$", callee.text()))


def _holds(outer: SgNode, inner: SgNode) -> bool:
    around, within = outer.range(), inner.range()
    return around.start.index <= within.start.index and within.end.index <= around.end.index
