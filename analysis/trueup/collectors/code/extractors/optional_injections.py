"""Rows of `optional_injections`: NestJS dependencies that may quietly stay undefined."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from trueup.collectors.code.dependencies import Dependencies
from trueup.collectors.code.flow import part
from trueup.collectors.code.front_end import children, line_of, pick, pick_text
from trueup.collectors.code.ir import Expr, Variable
from trueup.collectors.code.program import Program
from trueup.collectors.code.resolve import Resolver
from trueup.collectors.code.services import Service
from trueup.collectors.code.syntax import SourceFile
from trueup.tables.wiring import InjectedBy, OptionalInjection, Provision

_HOLDERS = ("required_parameter", "optional_parameter", "public_field_definition")
_DECLARATIONS: dict[str, InjectedBy] = {
    "class_declaration": "class",
    "abstract_class_declaration": "class",
    "interface_declaration": "interface",
    "type_alias_declaration": "type alias",
}
_CONDITIONAL = re.compile(r"function|method_definition|ternary|binary_expression|if_statement")
_MAX_STEPS = 6


@dataclass(frozen=True)
class _Provider:
    # None where the token is only known at run time.
    token: str | None
    entry: Expr
    conditional: bool


def extract(program: Program) -> Iterator[OptionalInjection]:
    for file in program.mentioning("Optional"):
        if "@Optional(" not in file.text or "@nestjs/" not in file.text:
            continue
        for node in file.syntax.find(_HOLDERS):
            calls = (pick(child, "0") for child in children(node) if child.kind() == "decorator")
            decorators = {call.name: call for call in map(file.syntax.expression, filter(None, calls))}
            if decorators.pop("Optional", None):
                yield from _rows(program, file, node, decorators)


def _rows(
    program: Program, file: SourceFile, node: SgNode, decorators: dict[str, Expr]
) -> Iterator[OptionalInjection]:
    wanted = re.sub(r"^:\s*|(?<!\s)\s*+\|\s*(?:undefined|null)\b", "", pick_text(node, "type") or "")
    inject, owner = decorators.get("Inject"), file.syntax.type_around(node)
    kind: InjectedBy = "token"
    token: Expr | None = None
    if inject and inject.parts:
        token = _past_forward_reference(inject.parts[0])
        wanted = token.node.text()
    elif custom := next(
        (call for name, call in decorators.items() if name != "Inject" and "Inject" in name), None
    ):
        wanted = custom.node.text()
    else:
        token = Expr("name", file, node, wanted.partition("<")[0])
        declared = _declaration(program, token)
        kind = _DECLARATIONS.get(declared.node.kind(), "unknown") if declared else "unknown"
        if declared and re.search(rf"\bclass {re.escape(declared.name)}\b", declared.file.text):
            kind = "class"
        # Any other decorator may be a wrapper around @Inject.
        if set(decorators) - {"Inject", "Self", "SkipSelf", "Host"}:
            kind = "unknown"
    uses = program.shared(Dependencies)
    users = [one for one in uses.files if not uses.is_library(one) and uses.reaches(one, file)]
    for service in users or [file.service]:
        provision: Provision | None = None
        detail = None
        if kind in ("class", "token", "unknown"):
            provision, detail = _provision(program, service, token if kind != "unknown" else None)
        if provision == "missing" and not users and not _has_root_module(uses, service):
            provision, detail = "unknown", "no service of this repository uses the class"
        yield OptionalInjection(
            repo=program.repo,
            service=service.name,
            declared_in=file.service.name,
            path=file.path,
            line=line_of(node),
            owner=owner.name if owner else "",
            parameter=pick_text(node, "pattern|name") or "",
            wanted=wanted,
            injected_by=kind,
            provision=provision,
            detail=detail,
        )


def _has_root_module(uses: Dependencies, service: Service) -> bool:
    return any("NestFactory" in file.text or "class AppModule" in file.text for file in uses.files[service])


def _provision(program: Program, service: Service, wanted: Expr | None) -> tuple[Provision, str]:
    token = _token(program, wanted) if wanted else None
    if not (wanted and token):
        return "unknown", "its token is made at run time, or by a package whose source is not here"
    uses = program.shared(Dependencies)
    scope = uses.scope(service)
    nearby = [one for one in program.shared(_providers) if one.entry.file.service in scope]
    providers = [
        one for one in nearby if one.token in (token, None) and uses.reaches(service, one.entry.file)
    ]
    for one in sorted(providers, key=lambda one: (one.token is None, one.conditional)):
        where = f"{one.entry.file.path}:{one.entry.lines[0]}"
        if one.token and not one.conditional:
            return "provided", where
        return "unknown", f"the providers at {where} are chosen at run time"
    if token.startswith("outside "):
        return "unknown", "it comes from another package, whose modules may provide it"
    # A module of another package can be told which token to provide: `register([{ name: TOKEN }])`.
    handed = re.compile(rf"\b(?:provide|name|token)\s*:\s*['\"]?{re.escape(wanted.name)}\b")
    for file in (file for one in scope for file in uses.files[one]):
        if handed.search(file.text) and uses.reaches(service, file):
            return "unknown", f"{file.path} names it in wiring that could not be followed"
    if not uses.is_read_whole(service):
        return "unknown", "some of the service's files could not be read (see the unread table)"
    return "missing", "no module of the service or of its libraries lists it"


def _providers(program: Program) -> list[_Provider]:
    found: list[_Provider] = []
    for file in program.mentioning("providers"):
        if file.front.family == "typescript":
            for node in file.syntax.find(["pair", "shorthand_property_identifier"]):
                if (pick_text(node, "key") or node.text()) == "providers":
                    conditional = any(_CONDITIONAL.search(above.kind()) for above in node.ancestors())
                    found += _listed(program, file.syntax.expression(node), conditional, _MAX_STEPS)
    return found


def _listed(program: Program, entry: Expr, conditional: bool, steps: int) -> Iterator[_Provider]:
    value = program.shared(Resolver).value(entry)
    parent = entry.node.parent()
    is_list = entry.label == "providers" or bool(parent and parent.kind() == "spread_element")
    if steps and entry.kind == "choice":
        for option in entry.parts:
            yield from _listed(program, option, True, steps - 1)
    elif steps and value.literal and value.literal.kind == "record":
        conditional = conditional or entry.kind == "call"
        if any(one.label for one in value.literal.parts if one.label != "providers"):
            provided = part(value.literal, "provide")
            yield _Provider(_token(program, provided) if provided else None, entry, conditional)
        else:
            for inner in value.literal.parts:
                yield from _listed(program, inner, conditional, steps - 1)
    else:
        yield _Provider(None if is_list else _token(program, entry), entry, conditional)


def _token(program: Program, expr: Expr) -> str | None:
    """What makes two mentions the same token: a string's value, or the place of a declaration."""
    resolver = program.shared(Resolver)
    if text := resolver.constant(expr):
        return f"text {text}"
    root = expr
    while root.kind == "member" and root.target:
        root = root.target
    if root.kind != "name":
        return None
    members = expr.node.text().removeprefix(root.name) if root is not expr else ""
    if declared := _declaration(program, root):
        is_local = declared.file.syntax.functions_around(declared.node)
        return None if is_local else f"{declared.file.path} {declared.name}{members}"
    return f"outside {root.name}{members}"


def _declaration(program: Program, name: Expr) -> Variable | None:
    """Follow imports to where a name is declared."""
    variable = name.file.syntax.visible(name.name, name.node)
    for _ in range(_MAX_STEPS):
        if not variable or variable.node.kind() != "import_statement":
            return variable
        value, file = variable.values[0], variable.file
        module, exported = (value.target.name, value.name) if value.target else (value.name, variable.name)
        variable = file.front.exported(program, file, module, exported)
    return None


def _past_forward_reference(token: Expr) -> Expr:
    if token.name == "forwardRef" and token.parts and token.parts[0].kind == "function":
        syntax = token.file.syntax
        return next(iter(syntax.returned(syntax.function(token.parts[0].node))), token)
    return token
