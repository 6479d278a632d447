"""What Go code does with the error that a publish returns."""

import re

from ast_grep_py import SgNode

from trueup.collectors.code.front_end import children, pick, pick_text
from trueup.collectors.code.posture.handlers import Handler, is_discarded, read
from trueup.collectors.code.publish.climb import Hop

_ASSIGNMENTS = ("short_var_declaration", "assignment_statement")


def returns_error(hop: Hop) -> bool:
    if hop.callee:
        return bool(re.search(r"\berror\b", pick_text(hop.callee.node, "result") or ""))
    # A client that is handed a callback reports through it.
    return not any(argument.kind == "function" for argument in hop.call.parts)


def handler_of(hop: Hop) -> Handler | None:
    """None when the error goes somewhere that is not followed."""
    call = hop.call.node
    # `client.XAdd(...).Err()`
    while (parent := call.parent()) and parent.kind() == "selector_expression":
        call = parent.parent() or parent
    if is_discarded(call):
        return Handler(call, empty=True)
    statement = pick(call, "../..")
    if statement and statement.kind() == "return_statement":
        return Handler(call, propagates=True)
    if not statement or statement.kind() not in _ASSIGNMENTS:
        return None
    error = pick_text(statement, "left/-1") or ""
    if error == "_":
        return Handler(call, empty=True)
    use = _first_use(statement, error) if re.search("^e$|err", error, re.IGNORECASE) else None
    if not use:
        return None
    if use.kind() == "return_statement":
        return Handler(use, propagates=True)
    if use.kind() != "if_statement" or not re.search(
        rf"\b{error}\s*!=\s*nil", pick_text(use, "condition") or ""
    ):
        return None
    handler = read(hop.call.file.syntax, Handler(use), use.field("consequence"), error)
    later = "\n".join(one.text() for one in use.next_all()) if statement.parent() != use else ""
    # A new error counts, and so does this one when it is logged first and returned below.
    handler.propagates |= bool(
        re.search(r"\breturn\b.{0,200}?(Errorf\(|errors\.New\(|\b[eE]rr[A-Z])", use.text())
        or (re.search(rf"\breturn\b.*\b{error}\b", later) and not re.search(rf"\b{error}\s*:?=[^=]", later))
    )
    return handler


def _first_use(statement: SgNode, error: str) -> SgNode | None:
    parent = statement.parent()
    if parent and parent.kind() == "if_statement":
        return parent
    siblings = children(parent)
    later = siblings[siblings.index(statement) + 1 :]
    return next((one for one in later if re.search(rf"\b{re.escape(error)}\b", one.text())), None)
