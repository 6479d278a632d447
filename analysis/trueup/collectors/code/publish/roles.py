"""Tell a function that only carries an event from one that builds it, and a relay from a direct send."""

import re

from trueup.collectors.code.flow import Handed, Origins, local
from trueup.collectors.code.front_end import pick_text
from trueup.collectors.code.ir import Expr, Function
from trueup.collectors.code.patterns import any_case
from trueup.collectors.code.publish.sinks import SinkFinder

_EVENT = any_case(r"(event|evt|envelope|message|msg|command|outbox\w*)s?(v\d+|dto|entity|input)?$")
_EVENT_TYPE = any_case(
    r"(event|message|audit)_?(name|type)$|topic(_?name)?$|routing_?key$|^pattern$|detail_?type$"
)
_MAYBE_EVENT_TYPE = any_case(r"^(type|name|kind|action|subject|channel|stream|queue(_?name)?|event)$")
_PAYLOAD = any_case(r"(payload|data|body|content|value|detail|record|entry|entries|fields|item|row|batch)s?$")
_OPAQUE_TYPE = any_case(r"^\W*(unknown|any|object|T|bytes?|buffer|dict|record|map|interface)\b")
_TEXT_TYPE = any_case(r"^\W*str(ing)?\W*$")
_WRAPPING = any_case(r"outbox|envelope|record|entity|entry|cloudevent|^(base|domain|integration)?event$")
_PLUMBING = any_case(
    r"log|metric|count|gauge|histogram|trac|span|config|mapper|serial|json|clock|cls|context|schema|valid"
    r"|client|producer|channel|connection|breaker|retry"
)
_GENERIC_NAME = any_case(
    r"_*(publish|send|emit|produce|dispatch|add|save|enqueue|create|insert|write|append|store|push|put)"
    r"(_?(events?|messages?|batch|many|all|async|sync|raw|to|with|in|retry|tx|transaction|outbox|queue|topic))*"
)
# A function with none of these in its name does something else with the event than send it.
_MAY_CARRY = any_case(
    r"^(?!.*[a-z](?-i:And)(?-i:[A-Z])).*(send|publish|produce|emit|dispatch|write|queue|notif|raise|post|push|put|save|add"
    r"|store|fire|forward|record|log|deliver|broadcast|submit|insert|create|append|try|exec|flush|handle|persist|event"
    r"|message|outbox|call|invoke|apply|accept|track|report|announce|stage|next|again|^on)"
)
_HANDLER = re.compile(r"_*(on|On|[hH]andle|[pP]rocess|[cC]onsume)([A-Z_]|$)")
_READS = any_case(
    r"find|get|fetch|claim|select|query|load|list|poll|retrieve|read|lock|pop|lindex|lrange|lease"
    r"|^filter$|^all$|scalars"
)
_GIVES_NO_ROWS = any_case(r"(repository|model|collection|topic|name|key)$|payload")
_SETTLES = any_case("update|mark|settle|complete|fail")
_DRAINS = any_case(r"(get|pull|pop|collect)?_?(domain|uncommitted|pending)_?events")
_SENDS = any_case("send|publish|produce|emit")
_SERIALISES = any_case("json|serial|writeValue|bytes|encode|message|record")
_MARKS_SENT = any_case(r"mark\w*(published|dispatched|relayed)")
_EVENT_STORE = any_case(r"(\w*(?:event|message)(?:_?log)?)s?(?:_?(?:entity|entry|model|record))?")
# An aggregate's events in memory, as in `order.getDomainEvents()`.
_NAMES_NO_STORE = any_case(r"(get|pull|pop)?_?(uncommitted|domain|base|i|idomain)?_?(event|message)")
_REPUBLISHES = any_case(
    r"(send|publish|move|route|forward|push|produce|emit)\w*(dead_?letter|dlq|dlt|(to|for)_?retry)\w*"
    r"|(dead_?letter|re_?queue|redeliver|(schedule_?|publish_?)?retry)_?(message|event|record|later)?(async)?"
)
_RETRY_TOPIC = any_case(
    r"dead[._-]?letter|(\b|_)dl[qtx](\b|_|topic|queue|exchange|url)|(?-i:Dl[qtx])"
    r"|retry_?(topic|queue|exchange|stream)"
)
# It may also be a business event, such as `payment.retry`.
_MAYBE_RETRY_TOPIC = any_case(r"[._-]retry([._-](\d|[${]).*)?$")


def republishes(call: Expr, topic: str | None, topics: Origins, payload: Origins) -> bool:
    """Whether a send puts a message that failed on a retry or dead-letter queue."""
    function = call.file.syntax.named_function_around(call.node)
    if function and _REPUBLISHES.fullmatch((function.name or "").lstrip("_#")):
        return True
    # A topic that is chosen at run time may as well be the ordinary one.
    if any(expr.kind == "choice" for expr in topics.expressions):
        return False
    names = (topic or "", *(expr.name for expr in topics.expressions))
    forwards = any(map(_is_event, payload.handed))
    return any(_RETRY_TOPIC.search(name) or (forwards and _MAYBE_RETRY_TOPIC.search(name)) for name in names)


def carrier(payload: Origins, topic: Origins, names_event: bool, call: Expr) -> Function | None:
    """The function that was handed the event which this call passes on; None if the event starts here.

    `names_event` says that the call itself picks the topic or the event's type.
    """
    handed = [one for one in payload.handed if one.parameter.function.name]
    # Whoever chooses the event's type starts it, though a wrapper may build the object.
    told = next((one for one in handed if _EVENT_TYPE.search(one.variable.name)), None)
    if told and _SENDS.match(told.parameter.function.name or ""):
        return told.parameter.function
    if not handed or _builds_event(payload) or _answers_command(handed, payload):
        return None
    if any(e.kind == "call" and e.receiver and _DRAINS.fullmatch(e.name) for e in payload.expressions):
        return None
    function = handed[0].parameter.function
    if any(_EVENT_TYPE.search(one.name) for one in (*handed, *topic.handed)) and _has_body(handed):
        return function
    if any(map(_is_event, handed)):
        decides = names_event and (
            _HANDLER.match(function.name or "") or _does_business(function, call, payload)
        )
        return None if decides or not _MAY_CARRY.search(function.name or "") else function
    if _sends_as_given(function, handed, payload) and not _does_business(function, call, payload):
        return function
    if names_event:
        return None
    typed = any(not one.key for one in topic.handed) or any(
        _MAYBE_EVENT_TYPE.match(one.name) for one in handed
    )
    generic = _GENERIC_NAME.fullmatch(function.name or "")
    if any(_PAYLOAD.search(one.name) or _OPAQUE_TYPE.match(one.type) for one in handed):
        return function if typed or generic or not _does_business(function, call, payload) else None
    whole = typed or any(not one.key for one in handed)
    return function if generic and whole and _is_thin(function, call, payload) else None


def behind_closure(payload: Origins, call: Expr) -> list[Handed]:
    """Where a closure is given the event, the parameters of the function around it that bring the event."""
    function = call.file.syntax.named_function_around(call.node)
    if not function or not payload.handed or any(one.parameter.function.name for one in payload.handed):
        return []
    if any(expr.kind in ("record", "new") for expr in payload.expressions) or not _GENERIC_NAME.fullmatch(
        function.name or ""
    ):
        return []
    words = (word for parameter in function.parameters for word in re.findall(r"\w+", parameter.text()))
    variables = (call.file.syntax.visible(word, call.node) for word in words)
    own = (
        Handed(one.parameter, one, None)
        for one in variables
        if one and one.parameter and one.parameter.function is function
    )
    return [one for one in own if _is_event(one) or _PAYLOAD.search(one.name)][:1]


def sends_itself(payload: Origins, call: Expr) -> Function | None:
    """In Go, a method of the event, as in `events.WriteTo(writer)`."""
    function = call.file.syntax.named_function_around(call.node)
    own = (
        re.match(r"\((\w+) ", pick_text(function.node, "receiver") or "")
        if function and call.file.front.name == "go"
        else None
    )
    is_payload = (
        own
        and _EVENT.search(own.string.rstrip(")"))
        and any(one.kind == "name" and one.name == own[1] for one in payload.expressions)
    )
    return function if function and is_payload and _GENERIC_NAME.fullmatch(function.name or "") else None


def names_topic(handed: Handed) -> bool:
    """Whether a parameter inside the payload is the event's type."""
    if _EVENT_TYPE.search(handed.name):
        return True
    return bool(_MAYBE_EVENT_TYPE.match(handed.name)) and (
        handed.name != "event" or bool(_TEXT_TYPE.match(handed.type))
    )


def is_general_purpose(function: Function, topic: Origins) -> bool:
    """Whether a carrier that nothing calls is an unused wrapper, and not a framework's handler."""
    return bool(topic.handed or _GENERIC_NAME.fullmatch(function.name or ""))


def sends_stored_rows(call: Expr, payload: Origins, finder: SinkFinder) -> bool:
    if any(finder.outbox.search(variable.type or "") for variable in payload.variables):
        return True
    if _is_read_from_outbox(payload, finder):
        return True
    function = call.file.syntax.named_function_around(call.node)
    others = call.file.syntax.calls_in(function.node) if function else []
    return any(_MARKS_SENT.match(other.name) and _concerns_events(other) for other in others)


def saves_stored_row(payload: Origins, finder: SinkFinder) -> bool:
    """Whether a write only changes the status of a row that was there already."""
    is_new = any(expr.kind == "new" and finder.outbox.search(expr.name) for expr in payload.expressions)
    settles = any(
        finder.outbox.search(one.type) and _SETTLES.match(one.parameter.function.name or "")
        for one in payload.handed
    )
    return not is_new and (settles or _is_read_from_outbox(payload, finder))


def lives_in_relay(call: Expr) -> bool:
    function = call.file.syntax.named_function_around(call.node)
    return bool(function and re.search("outbox", function.title, re.IGNORECASE))


def polled_store(call: Expr, payload: Origins, finder: SinkFinder) -> str | None:
    """The store whose rows this call sends and then updates or deletes: an outbox by another name."""
    function = call.file.syntax.named_function_around(call.node)
    if not function or _builds_event(payload) or not any(e.kind == "element" for e in payload.expressions):
        return None
    reads = (expr for expr in payload.expressions if expr.kind == "call" and _READS.match(expr.name))
    stores = [
        found[1]
        for read in reads
        for found in map(_EVENT_STORE.fullmatch, (*finder.store_names(read), *finder.result_type(read)))
        if found
    ]
    settles = any_case("delete|remove|update|save|mark")
    if any(settles.match(other.name) for other in call.file.syntax.calls_in(function.node)):
        return next((store for store in stores if not _NAMES_NO_STORE.fullmatch(store)), None)
    return None


def _is_read_from_outbox(payload: Origins, finder: SinkFinder) -> bool:
    calls = (expr for expr in payload.expressions if expr.kind == "call")
    return any(
        finder.outbox.search(name)
        for read in calls
        if _READS.search(read.name) and not _GIVES_NO_ROWS.search(read.name)
        for name in (read.name, *finder.store_names(read), *finder.strings(read))
    )


def _concerns_events(call: Expr) -> bool:
    return any(re.search("event|outbox|message|msg", expr.name, re.IGNORECASE) for expr in call.walk())


def _has_body(handed: list[Handed]) -> bool:
    """Fields that are picked out of an argument, such as ids, make a new event."""
    return any(not one.key or _PAYLOAD.search(one.name) or one.parameter.key for one in handed)


def _is_event(handed: Handed) -> bool:
    if _TEXT_TYPE.match(handed.type):
        return False
    return any(map(_EVENT.search, (handed.name, *re.findall(r"\w+", handed.type)[:2])))


def _builds_event(payload: Origins) -> bool:
    made = (re.split(r"[<\[]", expr.name)[0] for expr in payload.expressions if expr.kind == "new")
    return any(name.endswith("Event") and not _WRAPPING.search(name) for name in made)


def _answers_command(handed: list[Handed], payload: Origins) -> bool:
    """Whether it is handed a command and sends the event that came of it."""
    made = (variable.type or variable.name for variable in payload.variables if not variable.parameter)
    is_commanded = all(re.search("command$|^cmd$", one.variable.name, re.IGNORECASE) for one in handed)
    return is_commanded and any(name.lower().endswith("event") for name in made)


def _sends_as_given(function: Function, handed: list[Handed], payload: Origins) -> bool:
    """Whether a sender only serialises its one object, which is then the event whatever it is called."""
    given = handed[0]
    is_object = len(handed) == 1 and given.type[:1].isupper() and not _TEXT_TYPE.match(given.type)
    rebuilt = any(
        expr.kind == "record" or (expr.kind in ("new", "call") and not _SERIALISES.search(expr.name))
        for expr in payload.expressions
    )
    return is_object and not rebuilt and bool(_SENDS.match(function.name or ""))


def _is_thin(function: Function, call: Expr, payload: Origins) -> bool:
    """Whether it passes its arguments on as they are, with nothing built and nothing else done."""
    built = any(
        expr.kind == "record" and any(one.label for one in expr.parts) for expr in payload.expressions
    )
    typed = any(map(names_topic, payload.handed))
    return (typed or not built) and not _does_business(function, call, payload)


def _does_business(function: Function, call: Expr, payload: Origins) -> bool:
    """Whether it calls a collaborator that has nothing to do with sending."""
    sending = {call.node, *(expr.node for expr in payload.expressions)}
    for other in function.file.syntax.calls_in(function.node):
        receiver = other.receiver
        if other.node in sending or not receiver or (call.receiver and receiver.name == call.receiver.name):
            continue
        if receiver.kind == "name":
            is_collaborator = (
                receiver.name.lstrip("_")[:1].islower() and receiver.name != "console" and not local(receiver)
            )
        else:
            is_collaborator = receiver.kind == "member" and any(e.kind == "self" for e in receiver.walk())
        if is_collaborator and not _PLUMBING.search(receiver.name):
            return True
    return False
