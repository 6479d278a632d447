"""Rows of `catches` and `publish_errors`."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from trueup.collectors.code.front_end import line_of, pick
from trueup.collectors.code.posture import go_errors
from trueup.collectors.code.posture.dialects import DIALECTS
from trueup.collectors.code.posture.fate import stop_of
from trueup.collectors.code.posture.handlers import Handler, handlers_in
from trueup.collectors.code.posture.stakes import gives_its_reason, is_narrow, is_telemetry, stake_of
from trueup.collectors.code.program import Program
from trueup.collectors.code.publish.climb import publishing
from trueup.collectors.code.syntax import SourceFile
from trueup.tables.posture import Catch, PublishError

ONE_FILE = True
_ANSWERS = re.compile(r"(?i)\b4\d\d\b|not_?found\(|errors?\.(?:append|add|push)|add\w*error")


def extract(program: Program) -> Iterator[Catch | PublishError]:
    found = publishing(program)
    for site in (one for one in found.sites if one.kind != "task"):
        file, stop = site.call.file, stop_of(program, site)
        yield PublishError(
            repo=program.repo,
            service=file.service.name,
            path=file.path,
            line=site.call.lines[0],
            function=_function(program, file, site.call.node),
            fate=stop.fate if stop else "reaches",
            stop_path=stop.hop.call.file.path if stop else None,
            stop_line=line_of(stop.node) if stop else None,
            stop_function=_function(program, stop.hop.call.file, stop.node) if stop else None,
            how=stop.how if stop else None,
            is_telemetry=is_telemetry(
                " ".join([site.topic or "", site.via, _function(program, file, site.call.node) or ""])
            ),
        )
    hops = {
        hop.call: hop
        for start in (*found.sinks, *found.sites)
        if start.kind != "task"
        for hop in start.chain()
    }
    for call, hop in hops.items():
        is_go_error = call.file.front.name == "go" and go_errors.returns_error(hop)
        if is_go_error and (handler := go_errors.handler_of(hop)):
            yield _catch(program, call.file, handler, _function(program, call.file, handler.node))


def extract_file(program: Program, file: SourceFile) -> Iterator[Catch]:
    dialect = DIALECTS.get(file.front.name)
    if dialect and dialect.clue and file.is_served and re.search(dialect.clue, file.text):
        for handler in handlers_in(file.syntax):
            function = file.syntax.named_function_around(handler.node)
            yield _catch(program, file, handler, function.title if function else None)


def _catch(program: Program, file: SourceFile, handler: Handler, function: str | None) -> Catch:
    matters = handler.posture == "silent" and not is_telemetry(file.path)
    stake, guarded = (matters and stake_of(_guarded(file, handler))) or (None, None)
    return Catch(
        repo=program.repo,
        service=file.service.name,
        path=file.path,
        line=line_of(handler.node),
        function=function,
        posture=handler.posture,
        empty=handler.empty,
        counts=handler.counts,
        caught=handler.caught,
        stake=stake,
        guarded=guarded,
        excuse=_excuse(handler) if handler.posture == "silent" else None,
    )


def _guarded(file: SourceFile, handler: Handler) -> SgNode | None:
    above, tries = handler.node.parent(), DIALECTS[file.front.name].tries
    if above and above.kind() in tries:
        return pick(above, tries[above.kind()])
    # In Go, `code/swallowed-publish` judges these.
    return None if file.front.name == "go" else pick(handler.node, "../object")


def _excuse(handler: Handler) -> str | None:
    is_promise = handler.node.kind() == "property_identifier"
    whole = pick(handler.node, "../../arguments") if is_promise else handler.node
    text = whole.text() if whole else ""
    if handler.returns_failure or (not handler.empty and _ANSWERS.search(text)):
        return "answer"
    if is_narrow(handler.caught):
        return "narrow"
    if gives_its_reason(text):
        return "reason"
    return (
        "fallback"
        if not handler.empty
        and (is_promise or handler.calls or re.search(r"\b(?:return|continue|break)\b", text))
        else None
    )


def _function(program: Program, file: SourceFile, node: SgNode) -> str | None:
    function = file.syntax.named_function_around(node)
    if not function:
        return None
    owner = file.front.owner(program, function)
    return f"{owner.name}.{function.name}" if owner else function.name
