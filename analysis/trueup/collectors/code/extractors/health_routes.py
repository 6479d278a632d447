"""Rows of `health_routes`: NestJS routes that may answer a probe, and their Terminus indicators."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from trueup.collectors.code.front_end import children, line_of, pick, pick_text
from trueup.collectors.code.program import Program
from trueup.collectors.code.resolve import Resolver
from trueup.collectors.code.syntax import SourceFile
from trueup.measures.readiness.dependency_names import is_local, known_kind, labelled
from trueup.measures.readiness.spring_health import Answer
from trueup.tables.readiness import HealthRoute

_LIKELY = re.compile(r"health|ready|readiness|live|ping|status|probe|^/$", re.IGNORECASE)
_HARMLESS = re.compile(
    r"(?:Date|process|Math|JSON|os|console|Promise)\.|new Date|this\.logger\.|(?:String|Number|Boolean)$"
)
_OWN_PROCESS = re.compile(r"\.check(?:Heap|RSS|Storage)$")
_FAILS = re.compile(r"\bthrow\b|\.down\(|\breject\(")
_MAY_FAIL = re.compile(r"getStatus\([^)]{0,200}false|['\"]down['\"]|\.status\(|statusCode")
_MAX_STEPS = 4


@dataclass(frozen=True)
class _Method:
    file: SourceFile
    node: SgNode

    @property
    def calls(self) -> list[SgNode]:
        body = self.node.field("body")
        return body.find_all(kind="call_expression") if body else []


def extract(program: Program) -> Iterator[HealthRoute]:
    prefixes = {
        file.service: _text(program, file, call.parts[0].node) or "*"
        for file in program.mentioning("setGlobalPrefix")
        for call in file.syntax.calls_named("setGlobalPrefix")
        if call.parts
    }
    for file in program.mentioning("Controller"):
        if "@nestjs/" not in file.text or not (_LIKELY.search(file.text) or "@Controller()" in file.text):
            continue
        for route, node in _routes(program, file):
            if _LIKELY.search(route) or "terminus" in file.text:
                answer = Answer()
                _read_handler(program, _Method(file, node), answer, _MAX_STEPS, caught=False)
                yield HealthRoute(
                    repo=program.repo,
                    service=file.service.name,
                    route=route,
                    prefix=prefixes.get(file.service),
                    gates=answer.gates,
                    reports=answer.reports,
                    doubt=answer.doubt,
                    path=file.path,
                    line=line_of(node),
                )


def _routes(program: Program, file: SourceFile) -> Iterator[tuple[str, SgNode]]:
    for owner in file.syntax.find(["class_declaration"]):
        exported = owner.parent()
        holders = [owner, exported] if exported and exported.kind() == "export_statement" else [owner]
        marks = [child for holder in holders for child in children(holder)]
        bases = _paths(program, file, marks, "Controller")
        marks = []
        for member in children(owner.field("body") or owner):
            if member.kind() in ("decorator", "comment"):
                marks.append(member)
                continue
            for own in _paths(program, file, marks, "Get"):
                for base in bases:
                    yield "/" + "/".join(filter(None, f"{base}/{own}".split("/"))), member
            marks = []


def _paths(program: Program, file: SourceFile, marks: list[SgNode], name: str) -> list[str]:
    for mark in marks:
        if mark.kind() == "decorator" and pick_text(mark, "0/function") == name:
            given = pick(mark, "0/arguments/0")
            if given and given.kind() == "object":
                pairs = children(given)
                given = next((one.field("value") for one in pairs if pick_text(one, "key") == "path"), None)
            if not given:
                return [""]
            texts = (
                _text(program, file, one) for one in (children(given) if given.kind() == "array" else [given])
            )
            return [text for text in texts if text is not None]
    return []


def _text(program: Program, file: SourceFile, node: SgNode) -> str | None:
    if node.kind() == "string":
        return node.text()[1:-1]
    return program.shared(Resolver).constant(file.syntax.expression(node))


def _read_handler(program: Program, method: _Method, answer: Answer, steps: int, caught: bool) -> None:
    checks: list[SgNode] = []
    for call in method.calls:
        callee = pick_text(call, "function") or ""
        if _HARMLESS.match(callee) or callee.endswith(".catch") or set(checks) & set(call.ancestors()):
            continue
        handler = _catching(call, method.node)
        swallowed = caught or (handler is not None and not _FAILS.search(handler))
        listed = pick(call, "arguments/0")
        if swallowed and _MAY_FAIL.search(method.node.text()):
            answer.doubt = "its handler catches a failure and sets the status itself"
        elif callee.endswith(".check") and listed and listed.kind() == "array":
            checks.append(call)
            for entry in children(listed):
                if entry.kind() != "comment":
                    _read_indicator(program, method, entry, answer, swallowed)
        elif steps and (inner := _called(program, method, callee)):
            _read_handler(program, inner, answer, steps - 1, swallowed)
        else:
            answer.doubt = "its handler makes calls outside a Terminus list"


def _read_indicator(program: Program, method: _Method, entry: SgNode, answer: Answer, caught: bool) -> None:
    calls = [call for call in entry.find_all(kind="call_expression") if not _is_incidental(call)]
    if not calls or entry.kind() not in ("arrow_function", "function_expression"):
        answer.doubt = "its list of indicators is built at run time"
        return
    call = next((one for one in calls if (pick_text(one, "function") or "").startswith("this.")), calls[0])
    callee, key = pick_text(call, "function") or "", pick(call, "arguments/0")
    name = key.text()[1:-1] if key and key.kind() == "string" else ""
    name = name if re.fullmatch(r"[\w .-]{1,80}", name) else ""
    if _OWN_PROCESS.search(callee):
        return
    receiver, inner = _receiver_type(method, callee) or "", _called(program, method, callee)
    body = inner.node.text() if inner else ""
    kind = known_kind(name) or known_kind(f"{callee} {receiver}")
    kind = kind or known_kind(" ".join(re.findall(r"this\.\w+", body)))
    if not kind and receiver not in (
        "HttpHealthIndicator",
        "GRPCHealthIndicator",
        "MicroserviceHealthIndicator",
    ):
        if not (name and is_local(name)):
            answer.doubt = f"what the `{name or callee[:60]}` indicator asks was not recognised"
        return
    if receiver == "MicroserviceHealthIndicator":
        kind = kind or known_kind(" ".join(re.findall(r"Transport\.\w+", entry.text())))
    dependency = labelled(kind, name or kind or "http")
    handlers = [_catching(call, entry)]
    if inner:
        handlers += [_catching(one, inner.node) for one in inner.calls if not _is_incidental(one)]
    swallowing = [text for text in handlers if text is not None and not _FAILS.search(text)]
    if caught:
        answer.reports.append(dependency)
    elif not swallowing:
        answer.gates.append(dependency)
    elif _MAY_FAIL.search(" ".join(swallowing)) or (handlers[0] is None and _FAILS.search(body)):
        # Terminus fails on a returned `down` only from version 11, and a later throw may be unrelated.
        answer.doubt = f"the {dependency} indicator catches its failure, and may still report it as down"
    else:
        answer.reports.append(dependency)


def _is_incidental(call: SgNode) -> bool:
    callee = pick_text(call, "function") or ""
    return bool(_HARMLESS.match(callee)) or callee.endswith((".catch", ".then"))


def _catching(call: SgNode, limit: SgNode) -> str | None:
    """The text of the `catch` that takes the call's failure, inside `limit`."""
    below = call
    for above in call.ancestors():
        if above.kind() == "try_statement" and above.field("body") == below and above.field("handler"):
            return pick_text(above, "handler")
        if above.field("function") == below and below.text().endswith(".catch"):
            return pick_text(above, "arguments")
        if above == limit:
            break
        below = above
    return None


def _owner(method: _Method) -> SgNode | None:
    return next((one for one in method.node.ancestors() if one.kind() == "class_declaration"), None)


def _receiver_type(method: _Method, callee: str) -> str | None:
    field, owner = re.fullmatch(r"this\.(\w+)\.\w+", callee), _owner(method)
    found = re.search(rf"\b{field[1]}[?!]?\s*:\s*([A-Z]\w*)", owner.text()) if field and owner else None
    return found[1] if found else None


def _called(program: Program, method: _Method, callee: str) -> _Method | None:
    """The method behind `this.name` or `this.field.name`, where its class is in the repository."""
    file, owner = method.file, _owner(method)
    if receiver := _receiver_type(method, callee):
        declared = file.syntax.declared(receiver)
        if not declared or declared.node.kind() != "class_declaration":
            declared = program.nearest_declaration(receiver, file)
        if not declared:
            return None
        file, owner = declared.file, declared.node
    elif not re.fullmatch(r"this\.\w+", callee):
        return None
    members = owner.find_all(kind="method_definition") if owner else []
    name = callee.rpartition(".")[2]
    return next((_Method(file, one) for one in members if pick_text(one, "name") == name), None)
