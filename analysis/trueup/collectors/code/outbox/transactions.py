"""Whether an outbox write shares a transaction with the change that it reports."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from trueup.collectors.code.callers import CallGraph
from trueup.collectors.code.flow import origins
from trueup.collectors.code.front_end import line_of
from trueup.collectors.code.ir import Expr, Function
from trueup.collectors.code.outbox.headings import heading
from trueup.collectors.code.patterns import any_case
from trueup.collectors.code.program import Program
from trueup.collectors.code.publish.climb import Hop
from trueup.tables.outboxes import InTransaction

_MAX_CLIMB = 3
_OPENER = (
    r"\$?(?:(?:run|with|in|do|exec|execute|start|new|suspended)_?)*"
    r"(?:transaction(?:al)?|tx|atomic|unit_?of_?work|uow)(?:async)?"
)
_RUNS_CALLBACK = any_case(
    rf"{_OPENER}|begin(?:tx)?func|(?:transaction|tx)(?:template|manager|operator|runner)"
)
_WITH_BLOCK = any_case(rf"(?:async )?with [^\n]*\b(?:{_OPENER}|begin)\b")
_ANNOTATED = re.compile(r"[@\[](?:\w+\.)*(?:Transactional|[aA]tomic|transactional|UnitOfWork)\b")
_SUSPENDED = re.compile(r"NOT_SUPPORTED|NEVER|\bSUPPORTS")
_BEGINS = any_case(r"(?:begin|start)_?(?:transaction|tx?x)?(?:async)?|multi")
_COMMITS = any_case(r"commit(?:_?transaction)?(?:async)?|save(?:changes|entities)(?:async)?")
_HANDLE_TYPE = re.compile(r"Transaction(?:Client)?\b|\bTxx?\b")
_WRITES = any_case(r"(?:create|update|upsert|delete)(?:many)?")
# With one of these, a client finds the open transaction without being handed it.
_AMBIENT = (
    "AsyncLocalStorage",
    "TransactionHost",
    "Transactional",
    "useCLS",
    "ClsService",
    "RequestContext",
    "EntityRepository",
)


def placement(program: Program, site: Hop) -> tuple[InTransaction, str]:
    explicit = site.call.file.front.family == "typescript" and not any(map(program.mentioning, _AMBIENT))
    if seen := _inside(program, site.call, explicit, _MAX_CLIMB):
        return "inside", seen
    if shown := _outside(site, explicit):
        return "outside", shown
    return "unknown", "no transaction was seen around it or around all of its callers"


def _inside(program: Program, call: Expr, explicit: bool, climbs: int) -> str | None:
    function = call.file.syntax.named_function_around(call.node)
    given = origins([*call.parts, *filter(None, [call.receiver])])
    used = {expr.name for expr in (*given.expressions, *call.walk())}
    for block, handles in _blocks_around(call):
        needs_handle = explicit or call.file.front.name == "go"
        if not (handles and needs_handle) or handles & used:
            return f"is in the transaction opened at line {line_of(block)}"
        return None
    if any(_HANDLE_TYPE.search(variable.type or "") for variable in given.variables):
        return "is handed a transaction"
    if not function:
        return None
    title = heading(function)
    if not _ANNOTATED.search(title) and function.owner:
        title = heading(function.owner)
    if _ANNOTATED.search(title):
        return None if _SUSPENDED.search(title) else f"{function.title} is transactional"
    if begun := next(
        (one for one in given.expressions if one.kind == "call" and _BEGINS.fullmatch(one.name)), None
    ):
        ended = any(
            _COMMITS.fullmatch(one.name) and begun.lines < one.lines < call.lines for one in _calls(function)
        )
        return None if ended else f"uses the transaction begun at line {begun.lines[0]}"
    commits = [one for one in _calls(function) if _COMMITS.fullmatch(one.name)]
    if commits and all(one.lines > call.lines for one in commits):
        holder = commits[0].receiver
        if call.file.front.name == "csharp" or (holder and holder.name in used):
            return f"is committed with the other changes at line {commits[0].lines[0]}"
    if not climbs or commits or ((explicit or call.file.front.name == "go") and not _is_handed_client(call)):
        return None
    callers = program.shared(CallGraph).callers(function)
    if callers and all(_inside(program, caller, explicit, climbs - 1) for caller in callers):
        return f"every caller of {function.title} is in a transaction"
    return None


def _outside(site: Hop, explicit: bool) -> str | None:
    call, insert = site.call, list(site.chain())[-1].call
    function = call.file.syntax.named_function_around(call.node)
    # An event about a failure has no change to be atomic with.
    if not function or any(re.search("catch|except", above.kind()) for above in call.node.ancestors()):
        return None
    own_client = explicit and _uses_own_client(insert)
    if around := next(_blocks_around(call), None):
        return f"does not use the transaction opened at line {line_of(around[0])}" if own_client else None
    if not _is_handed_client(call) or own_client:
        for block in _blocks_in(function):
            if block.range().end.line < call.lines[0] - 1 and _always_precedes(block, call.node):
                return f"runs after the transaction at line {line_of(block)} has committed"
    if own_client and _is_prisma(insert) and _is_awaited(call):
        # Prisma commits each awaited call on its own.
        writes = (one for one in _calls(function) if _WRITES.fullmatch(one.name) and _is_prisma(one))
        for other in writes:
            if _is_awaited(other) and _uses_own_client(other) and _always_precedes(other.node, call.node):
                return f"is committed apart from the write at line {other.lines[0]}"
    return None


def _is_prisma(call: Expr) -> bool:
    return "prisma" in call.node.text().partition("(")[0].lower()


def _blocks_around(call: Expr) -> Iterator[tuple[SgNode, set[str]]]:
    """The transactions that hold a call, with the names under which each hands itself to its callback."""
    syntax, handles = call.file.syntax, set[str]()
    for above in call.node.ancestors():
        if above.kind() in syntax.front.functions:
            parameters = syntax.function(above).parameters
            handles = {name for one in parameters for name in re.findall(r"\w+", one.text())[:1]}
        elif _opens(call, above):
            yield above, handles


def _blocks_in(function: Function) -> list[SgNode]:
    calls = _calls(function)
    nodes = [call.node for call in calls if any(part.kind == "function" for part in call.parts)]
    nodes += function.file.syntax.find(["with_statement"], function.node)
    return [node for node in nodes if _opens(calls[0], node)]


def _opens(beside: Expr, node: SgNode) -> bool:
    syntax = beside.file.syntax
    if node.kind() == "with_statement":
        return bool(_WITH_BLOCK.match(node.text()))
    if node.kind() not in syntax.front.calls:
        return False
    call = syntax.expression(node)
    runner = (
        call.receiver.name if call.receiver and call.name.lower().startswith(("execute", "run", "do")) else ""
    )
    return any(_RUNS_CALLBACK.fullmatch(name.lstrip("_")) for name in (call.name, runner))


def _always_precedes(first: SgNode, second: SgNode) -> bool:
    """Whether the block that holds the first also holds the second, further down."""
    block = next((above for above in first.ancestors() if re.search("block|statements", above.kind())), None)
    return block in second.ancestors() and line_of(first) < line_of(second)


def _uses_own_client(call: Expr) -> bool:
    """Whether it goes through a field, such as `this.prisma`, with no option to carry a transaction."""
    link = call.receiver
    while link and link.kind == "member":
        link = link.target
    return bool(link and link.kind == "self") and len(call.parts) == 1


def _is_handed_client(call: Expr) -> bool:
    handed = origins([*call.parts, *filter(None, [call.receiver])]).handed
    client = any_case(r"tr?x|transaction|manager|session|conn|client|runner|multi|^(?:db|em|cur|cursor)$")
    return any(client.search(one.variable.name) for one in handed)


def _is_awaited(call: Expr) -> bool:
    parent = call.node.parent()
    return bool(parent and parent.kind() == "await_expression")


def _calls(function: Function) -> list[Expr]:
    return function.file.syntax.calls_in(function.node)
