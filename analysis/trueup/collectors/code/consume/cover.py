"""Whether a second delivery is harmless. Both yes and no need evidence; the rest is unknown."""

import re
from collections.abc import Iterator

from trueup.collectors.code.consume.finding import Subscription
from trueup.collectors.code.consume.keys import TABLE, UniqueKeys, columns
from trueup.collectors.code.consume.reach import Reach, Reaches, Step
from trueup.collectors.code.outbox.headings import heading
from trueup.collectors.code.patterns import any_case
from trueup.collectors.code.program import Program
from trueup.collectors.code.resolve import Resolver
from trueup.tables.consumers import Cover

_INBOX = any_case(r"inbox|idempoten|de_?dup|(?:processed|consumed|handled|seen)[_:]?(?:event|message|msg|:)")
_MESSAGE_ID = any_case(r"(?:event|evt|message|msg|envelope)\W?_?(?:get)?(?:id|uuid)\b|idempotenc\w*key")
_ASKS = any_case(r"^(?:exists|find|get|has|is|was|contains|any|count|first|sismember|already|seen)")
_ASKS_IF_SEEN = any_case(r"(?:by|has)_?(?:event|message)_?id|duplicate|(?:already|is|has|was)_?processed")
_CLAIMS = any_case(r"^(?:setnx|setifabsent|try|claim)|if_?(?:absent|new|not_?exists)")
_STORES = any_case(r"^(?:save|insert|create|add|persist|mark|record|put|set|sadd|store)")
_ACTS = any_case(
    r"^(?:save|insert|create|add|persist|put|store|update|delete|remove|send|publish|emit|produce|post|patch"
    r"|exec|query|fetch|request|charge|refund|notify|write|dispatch|enqueue|xadd|[lr]push|h?incr|h?decr)"
)
_LEAVES = any_case(r"^(?:send|publish|produce|post|charge|refund|notify|to_thread|run_in_executor)")
_HARMLESS = any_case(
    r"^(?:log|debug|info|warn|error|exception|print|trace|n?ack|basic_?ack|pars|load|dump|stringify|decode"
    r"|unmarshal|marshal|deserial|read_?value|to_?string|get|json|str$|int$|float$|number$|string$|len$|new$"
    r"|begin|commit|rollback|close|cursor|connect|acquire|release|\$?transaction|now$)"
)
_TELEMETRY = any_case(r"log|console|metric|counter|gauge|histogram|span|tracer|stats")
_INSERT = any_case(rf"\binsert\s+(?:ignore\s+)?into\s+{TABLE}\s*(?:\(([^()]*)\))?")
_WRITES = any_case(
    r"\binsert\s+(?:ignore\s+)?into\b|\bupdate\s+\S+\s+set\b|\bdelete\s+from\b|\bmerge\s+into\b"
)
_ON_CONFLICT = any_case(r"\bon\s+conflict\b|\bon\s+duplicate\s+key\b|\binsert\s+ignore\b")
_UPSERT = any_case(r"^(?:upsert|(?:update|get|find)_?or_?create|on_?conflict_?do)")
_SQL_ADDS = any_case(r"""\b(\w+)"?\s*=\s*(?:\w+\.)?"?\1"?\s*[-+]""")
_ORM_ADDS = re.compile(r"""\b(?:in|de)crement\s*:|\$inc\b|\bF\(["']\w+["']\)\s*[-+]""")
_FRESH = any_case(r"uuid[147]\(|randomuuid|newguid|uuid\.new|\b(?:uuid|uuidv4|nanoid|ulid|cuid)\(")
_GO_ERROR_TEST = re.compile(r"if [^{]{0,400}\berr != nil \{")
_NO_REDELIVERY = any_case(r"(?:no_?ack|auto_?ack)\s*[:=]\s*true")
# Middleware that may drop duplicates before any handler is called.
_MIDDLEWARE = (
    "Idempot*", "idempot*", "Dedup*", "dedup*", "Inbox*", "UseEntityFrameworkOutbox", "EnableOutbox",
    "UseDurableInbox*",
)  # fmt: skip


def cover_of(program: Program, consumer: Subscription) -> tuple[Cover, str]:
    reaches = program.shared(Reaches)
    reach = reaches.of(consumer.handlers)
    around = reaches.of(consumer.wrappers)
    for part in (reach, around):
        if inbox := next(_inboxes(program, part), None):
            if early := _effect_before(inbox[0], part):
                return "unknown", f"`{early.call.name}` at {early.place} comes before the inbox is asked"
            return "inbox", f"{inbox[0].place} {inbox[1]}"
    effects = [step for step in reach.steps if step.is_leaf and _is_effect(program, step)]
    if not effects:
        return "unknown", "no write or send was found in what it calls"
    if reach.lost:
        return "unknown", f"the call at {reach.lost[0].place} was not followed"
    unexplained = [
        step for step in reach.steps if step.is_leaf and step not in effects and not _is_harmless(step)
    ]
    unkeyed = [step for step in effects if not _is_keyed(program, step, reach)]
    if not (unkeyed or unexplained):
        return "unique key", f"each write is held by a unique key, as at {effects[0].place}"
    harms = [(step, harm) for step in effects if (harm := _harm(program, step))]
    only_harms = len(harms) == len(effects) and not unexplained
    if only_harms and not _may_be_guarded(program, consumer, reach, around):
        return "none", f"{harms[0][0].place} {harms[0][1]}, and nothing tests for a duplicate"
    if harms:
        return "unknown", f"{harms[0][0].place} {harms[0][1]}, unless other code stops a duplicate first"
    step = (unkeyed or unexplained)[0]
    return "unknown", f"no inbox was found, nor a unique key behind `{step.call.name}` at {step.place}"


def _sql(program: Program, step: Step) -> str:
    resolver, call = program.shared(Resolver), step.call
    literals = (resolver.value(part).literal for part in call.parts if part.kind in ("name", "member"))
    inline = (one for part in call.parts if part.kind != "call" for one in part.walk())
    texts = [one.node.text() for one in (*inline, *literals) if one and one.kind == "text"]
    return " ".join([*texts, *call.file.front.queries(program, call)])


def _receiver(step: Step) -> str:
    return step.call.receiver.node.text() if step.call.receiver else ""


def _is_tested(step: Step) -> bool:
    """Whether the call's answer is used, and its function can branch on it."""
    node, syntax = step.call.node, step.call.file.syntax
    holder = next(above for above in node.ancestors() if "await" not in above.kind())
    if holder.kind() in ("expression_statement", "block", "statements") or holder.text().startswith("_"):
        return False
    callers = [call.file.syntax.functions_around(call.node)[0] for call in step.via[-1:]]
    bodies = [function.node.text() for function in (*syntax.functions_around(node)[:1], *callers)]
    return any(re.search(r"\bif\b", _GO_ERROR_TEST.sub("", body)) for body in bodies)


def _inboxes(program: Program, reach: Reach) -> Iterator[tuple[Step, str]]:
    for step in reach.steps:
        call, text = step.call, step.call.node.text()
        if not step.is_leaf and not _ASKS_IF_SEEN.search(call.name):
            continue
        if insert := _INSERT.search(sql := _sql(program, step)):
            # Without the clause a duplicate raises; with it, the code must look at the answer.
            stops = _is_tested(step) if _ON_CONFLICT.search(sql) else _fills_a_key(program, step, insert)
            if stops and _INBOX.search(insert[1]) and _MESSAGE_ID.search(f"{sql} {text}"):
                yield step, f"records each message in {insert[1]}"
            continue
        by_id = _MESSAGE_ID.search(text) or (_INBOX.search(text) and re.search(r"(?i)\bid\b", text))
        if not (by_id and (_INBOX.search(text) or _ASKS_IF_SEEN.search(call.name)) and _is_tested(step)):
            continue
        if _CLAIMS.search(call.name) or (call.name.lower() == "set" and re.search(r"(?i)\bnx\b", text)):
            yield step, "claims each message's id"
        elif _ASKS.search(call.name) and (store := _store_beside(step, reach)):
            yield step, f"looks up each message's id, and {store.place} records it"


def _effect_before(inbox: Step, reach: Reach) -> Step | None:
    """Only a send or a call out counts: a write before the inbox is rolled back with it."""

    def order(step: Step) -> list[int]:
        return [call.node.range().end.index for call in (*step.via, step.call)]

    earlier = (step for step in reach.steps if step.is_leaf and order(step) < order(inbox))
    return next(
        (step for step in earlier if _LEAVES.search(step.call.name) and not _is_telemetry(step)), None
    )


def _store_beside(lookup: Step, reach: Reach) -> Step | None:
    stores = (step for step in reach.steps if _STORES.search(step.call.name))
    return next((step for step in stores if _receiver(step) == _receiver(lookup)), None)


def _is_harmless(step: Step) -> bool:
    return bool(_HARMLESS.search(step.call.name) or _is_telemetry(step))


def _is_telemetry(step: Step) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", _receiver(step))
    return any(_TELEMETRY.fullmatch(re.sub(r"(?i)(?:ger|ging|(?<!stat)s)$", "", word)) for word in words)


def _is_effect(program: Program, step: Step) -> bool:
    sql, name = _sql(program, step), step.call.name
    if _is_telemetry(step) or (re.search(r"(?i)\bselect\b", sql) and not _WRITES.search(sql)):
        return False
    return bool(_WRITES.search(sql) or _ACTS.search(name.lstrip("$")) or _UPSERT.search(name))


def _adds(program: Program, step: Step) -> bool:
    arguments = " ".join(part.node.text() for part in step.call.parts)
    return bool(_SQL_ADDS.search(_sql(program, step)) or _ORM_ADDS.search(arguments))


def _fills_a_key(program: Program, step: Step, insert: re.Match[str]) -> bool:
    keys = program.shared(UniqueKeys).of(insert[1], step.call.file.service)
    return any(key <= columns(insert[2] or "") for key in keys)


def _is_keyed(program: Program, step: Step, reach: Reach) -> bool:
    """A key that is made afresh for each delivery holds nothing back."""
    if _adds(program, step) or any(_FRESH.search(function.node.text()) for function in reach.functions):
        return False
    sql = _sql(program, step)
    if (insert := _INSERT.search(sql)) and len(_WRITES.findall(sql)) == 1:
        target = re.search(r"(?i)\bon\s+conflict\s*\(([^()]+)\)", sql)
        is_named = target is not None and columns(target[1]) <= columns(insert[2] or "")
        return is_named or _fills_a_key(program, step, insert)
    return bool(_UPSERT.search(step.call.name))


def _harm(program: Program, step: Step) -> str | None:
    sql, text = _sql(program, step), step.call.node.text()
    if _adds(program, step):
        # A second condition may be a version or a state that the first delivery changes.
        narrowed = re.search(r"(?is)\A(?>.*?\bwhere\b).*\band\b", sql) or re.search(
            r"\bwhere:\s*\{[^}]*,\s*\w", text
        )
        guarded = narrowed or re.search(r"(?i)version|status|state|\$ne\b|\$nin\b|exclude", f"{sql} {text}")
        return None if guarded or _MESSAGE_ID.search(text) else "adds to a stored amount on every delivery"
    insert = _INSERT.search(sql)
    if insert and insert[2] and not _ON_CONFLICT.search(sql) and not re.search(r"(?i)\bwhere\b", sql):
        keys = program.shared(UniqueKeys).of(insert[1], step.call.file.service)
        if keys and not any(key & columns(insert[2]) for key in keys):
            return f"adds a row to {insert[1]}, which has no unique key on the columns that it fills"
    return None


def _may_be_guarded(program: Program, consumer: Subscription, reach: Reach, around: Reach) -> bool:
    for function in (*reach.functions, *around.functions):
        text = _GO_ERROR_TEST.sub("", function.node.text())
        if re.search(r"\b(?:if|switch|when|match|unless|assert)\b|&&| \? ", text) or _NO_REDELIVERY.search(
            text
        ):
            return True
        if _INBOX.search(heading(function)):
            return True
    words = program.words_like(_MIDDLEWARE)
    return any(file.service == consumer.file.service for word in words for file in program.mentioning(word))
