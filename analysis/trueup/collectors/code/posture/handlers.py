"""Find a file's error handlers, and say what each does with its error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from trueup.collectors.code.front_end import children, pick, pick_text
from trueup.collectors.code.ir import Expr, Function
from trueup.collectors.code.posture.dialects import DIALECTS
from trueup.collectors.code.syntax import Syntax
from trueup.tables.posture import Posture

_LOGS = re.compile(
    r"(?i:(^|[._])log(ger|ging)?($|[._(])|logger|console\.|^print|\.f?print|stderr|sentry|^warn|winston|pino"
    r"|(capture|record|track|notice)_?(exception|error)|print_exc|^(debug|trace|timber)\b|slog\.|logrus\.)"
    r"|(^|\.)_?[lL]og[A-Z]|Log\.|\.(warn|warning|debug|info|exception|severe)$"
    r"|\.(Error|Warn|Info|Debug|Err)\.(\w+\.)*(Msgf?|Send)$|\.With(Error|Fields?)\.(Error|Warn|Info)\w*$|\.at(Error|Warn)\."
)
_COUNTS = re.compile(
    r"\.(inc|increment)$|(metric|counter|meter|statsd|prometheus|telemetry)\w{0,60}+(\(\))?\W*\."
    r"|(errors?|failures?|failed|dropped|total)\w{0,60}+\W*\.(mark|observe|labels)\b"
    r"|(^|\.)_?(count|inc|increment)_?\w*(error|fail)",
    re.IGNORECASE,
)
_NOTES_FAILURE = re.compile(
    r"(record|track)\w{0,60}(fail|error)|(errors|failures|total)\w{0,60}+\.add$", re.IGNORECASE
)
_RAISES = re.compile(
    r"(^|\.)(reject|nack|basic_?nack|panic|exit|exitProcess|abort|(re)?throw\w*|completeExceptionally"
    r"|(try)?set_?exception|fatal(f|ln)|interrupt)$|^(Mono|Flux|http)\.error$|^error$|^log\.fatal$",
    re.IGNORECASE,
)
_ANSWERS = re.compile(r"\b(status|sendStatus|code|WriteHeader)\((\s*[45]\d\d|.*(Error|ERROR|Unavailable))")
# A value that tells the caller of a failure, as opposed to a fallback that hides it.
_FAILURE = re.compile(r"\bfalse\b|fail|error|\berr\b|problem|bad_?request|\b5\d\d\b", re.IGNORECASE)
_GATHERS = re.compile(
    r"(?i)[\w.]*(?:join|append|combine|wrapf?|errorf|concat|(?:error|exception)\b)[\w.]*\("
    r"|new \w*(?:Error|Exception)"
)
_MARKS_FAILED = re.compile(r"(?i)(^|\.)_?(mark|set)\w{0,30}fail")
_CONTINUATIONS = frozenset({"next", "done", "cb", "callback"})
_NO_OPS = frozenset({"pass", "...", ";", "Unit", "{}"})
_STATEMENT_HOLDERS = frozenset({"expression_statement", "statements", "go_statement", "defer_statement"})
_MAX_HELPER_DEPTH = 2


@dataclass
class Handler:
    node: SgNode
    # The types that it catches, as written.
    caught: str | None = None
    empty: bool = False
    logs: bool = False
    counts: bool = False
    propagates: bool = False
    # It returns something like `false`, which a caller may or may not look at.
    returns_failure: bool = False
    calls: list[Expr] = field(default_factory=list)

    @property
    def posture(self) -> Posture:
        if self.propagates:
            return "propagated"
        return "counted" if self.counts else "logged" if self.logs else "silent"


def handlers_in(syntax: Syntax) -> Iterator[Handler]:
    dialect = DIALECTS[syntax.front.name]
    methods = [name for name in dialect.callbacks if f".{name}" in syntax.file.text]
    if methods:
        named = {"kind": "property_identifier", "regex": f"^({'|'.join(methods)})$"}
        nodes = syntax.root.find_all(any=[{"kind": dialect.clause}, named])  # type: ignore[list-item]
    else:
        nodes = syntax.find([dialect.clause])
    for node in nodes:
        if node.kind() == dialect.clause:
            yield of_clause(syntax, node)
        elif (call := pick(node, "../..")) and (handler := of_promise(syntax, call)):
            yield handler


def of_clause(syntax: Syntax, clause: SgNode) -> Handler:
    dialect = DIALECTS[syntax.front.name]
    handler = Handler(clause, pick_text(clause, dialect.caught))
    return read(syntax, handler, pick(clause, dialect.body), pick_text(clause, dialect.variable))


def of_promise(syntax: Syntax, call: SgNode) -> Handler | None:
    """The handler in `.catch(handler)` or `.then(_, handler)`."""
    callbacks = DIALECTS[syntax.front.name].callbacks
    method = pick(call, "function/property") if callbacks else None
    position = callbacks.get(method.text()) if method else None
    callback = None if position is None else pick(call, f"arguments/{position}")
    if not (method and callback):
        return None
    handler = Handler(method)
    if callback.kind() in syntax.front.functions:
        return of_function(syntax, handler, syntax.function(callback))
    given = syntax.expression(callback)
    # A schema's `.catch(default)` takes a value.
    if given.kind not in ("name", "member", "call") or re.match(r"z\s*\.", call.text()):
        return None
    if given.name == "noop":
        handler.empty = True
    elif _LOGS.search(_callee(given) if given.kind == "call" else callback.text()):
        handler.logs = True
    elif function := _own_function(syntax, given):
        return of_function(syntax, handler, function)
    else:
        handler.propagates = True
    return handler


def of_function(syntax: Syntax, handler: Handler, function: Function, depth: int = 0) -> Handler:
    names = (re.search(r"\w+", pick_text(one, "pattern|name|.") or "") for one in function.parameters)
    named = [name[0] for name in names if name]
    error = next((name for name in named if re.fullmatch(r"e|ex\w?|err\w*|exception|cause", name)), None)
    return read(syntax, handler, function.body, error or next(iter(named), None), depth)


def read(syntax: Syntax, handler: Handler, body: SgNode | None, error: str | None, depth: int = 0) -> Handler:
    """Add to `handler` what `body` does with the variable `error`."""
    is_block = not body or "block" in body.kind() or body.kind() in ("statements", "function_body")
    if not body or (is_block and all(map(_does_nothing, children(body)))):
        handler.empty = not depth
        return handler
    dialect = DIALECTS[syntax.front.name]
    results = [] if is_block or body.kind() in syntax.front.calls else [body]
    # Where the last call that was looked at ends: its arguments only prepare what it is given.
    reported_until = 0
    for node in syntax.find((*dialect.jumps, *dialect.assignments, *syntax.front.calls), body):
        kind = node.kind()
        if kind in dialect.assignments:
            given = pick_text(node, "right|-1") or ""
            gathers = (
                error
                and _GATHERS.match(given)
                and re.search(rf"(?<![\w.]){re.escape(error)}\b", _code(given))
            )
            handler.propagates |= given == error or bool(gathers)
        elif kind not in dialect.jumps:
            call = syntax.expression(node)
            handler.calls.append(call)
            if node.range().start.index >= reported_until and _read_call(handler, call, error, body, depth):
                reported_until = node.range().end.index
        elif not _in_callback(syntax, node, body):
            if node.text().startswith(("throw", "raise")):
                handler.propagates = True
            elif not depth:
                results += children(node)[-1:]
    for result in results:
        text = result.text()
        if not _LOGS.search(text.partition("(")[0]):
            handler.propagates |= bool(
                error and re.search(rf"(?<![\w.]){re.escape(error)}\b(?!:)", _code(text))
            )
            handler.returns_failure |= bool(_FAILURE.search(text))
    return handler


def is_discarded(node: SgNode) -> bool:
    """Whether nothing takes the value of an expression."""
    parent = node.parent()
    while parent and parent.kind() in ("await_expression", "await", "parenthesized_expression"):
        parent = parent.parent()
    return (
        not parent
        or parent.kind() in _STATEMENT_HOLDERS
        or bool(re.match(r"void\s+[\w(]|_ =", _head(parent)))
    )


def _head(node: SgNode) -> str:
    return node.text()[:12] if node.kind() in ("unary_expression", "assignment_expression") else ""


def _read_call(handler: Handler, call: Expr, error: str | None, body: SgNode, depth: int) -> bool:
    """True when the call only reports the error."""
    syntax, callee = call.file.syntax, _callee(call)
    if _RAISES.search(callee) or _ANSWERS.search(call.node.text()):
        handler.propagates = True
        return False
    if callee in _CONTINUATIONS and call.parts and call.parts[0].node.text() not in ("null", "undefined"):
        handler.propagates = True
    if _COUNTS.search(callee):
        handler.counts = True
        return True
    if _MARKS_FAILED.search(callee):
        handler.propagates = True
        return False
    is_whole_step = call.node == body or is_discarded(call.node)
    may_be_helper = is_whole_step and depth < _MAX_HELPER_DEPTH
    if may_be_helper and (helper := _own_function(syntax, call.target)):
        of_function(syntax, handler, helper, depth + 1)
        return False
    if _LOGS.search(callee):
        handler.logs = True
        return True
    if _NOTES_FAILURE.search(callee):
        handler.counts = True
        return True
    handler.propagates |= is_whole_step and any(
        one.kind == "name" and one.name == error for one in call.parts
    )
    return False


def _callee(call: Expr) -> str:
    """The names along a call's receiver, without arguments: `registry.counter.increment`."""
    names, link = [], call.target
    while link:
        if link.kind != "call":
            names.append(link.name)
        link = link.target
    return ".".join(reversed(names))


def _own_function(syntax: Syntax, name: Expr | None) -> Function | None:
    """A function or method of this file."""
    variable = None
    # Looking a name up indexes the whole file, so the text is asked first.
    is_near = name and (name.kind == "name" or (name.target and name.target.kind == "self"))
    word = re.escape(name.name) if name and is_near else ""
    declares = rf"{word}\s*(?:=|(?:<[^>\n]*>)?\([^()]*\)\s*(?:[:{{=]|->|throws))"
    if not (word and re.search(declares, syntax.file.text)):
        return None
    if name and name.kind == "name":
        variable = syntax.visible(name.name, name.node)
    elif name and name.target and name.target.kind == "self" and (owner := syntax.type_around(name.node)):
        variable = syntax.declared(name.name, owner.node)
    values = variable.values if variable else []
    functions = (syntax.function(value.node) for value in values if value.kind == "function")
    return next((function for function in functions if function.body), None)


def _does_nothing(statement: SgNode) -> bool:
    is_prose = statement.kind() == "expression_statement" and pick(statement, "@string")
    return bool(is_prose) or statement.text() in _NO_OPS


def _in_callback(syntax: Syntax, node: SgNode, body: SgNode) -> bool:
    above: SgNode | None = node
    while above and above != body:
        if above.kind() in syntax.front.functions:
            return True
        above = above.parent()
    return False


def _code(text: str) -> str:
    """Without plain strings, whose words are not variables."""
    return re.sub(r"""(?<![f$])("[^"$\n]*"|'[^'\n]*')""", "", text)
