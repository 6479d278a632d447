"""How often a relay polls, where its source says so with a constant."""

import re
from collections.abc import Iterator

from trueup.collectors.code.callers import CallGraph
from trueup.collectors.code.constants.values import amount_of, unit_named_in
from trueup.collectors.code.ir import Expr, Function
from trueup.collectors.code.outbox.headings import heading
from trueup.collectors.code.program import Program
from trueup.units import in_unit

_MAX_CLIMB = 3
_ANNOTATED = re.compile(
    r"""@Interval\((?:['"][^'"]*['"],\s*)?([^)]+)\)|fixed(?:Delay|Rate)(?:String)?\s*=\s*"?([\w *]+)[",)]"""
)
_EVERY = re.compile(r"EVERY_(\d+)?_?(SECOND|MINUTE|HOUR)S?\b")
_CRON = re.compile(r"""["'](0 )?(?:\*|[*0]/(\d+))((?: [*?]){4,5})["']""")
_WAITS = {"setInterval", "setTimeout", "sleep", "Sleep", "delay", "Delay", "NewTicker", "Tick", "After"}


def poll_interval(program: Program, send: Expr) -> float | None:
    """The pace set in the function that sends, or in the nearest of its callers that sets one."""
    calls = [send]
    for _ in range(_MAX_CLIMB):
        around = (call.file.syntax.named_function_around(call.node) for call in calls)
        functions = list(dict.fromkeys(filter(None, around)))
        if paces := {pace for function in functions for pace in _paces(function)}:
            return paces.pop() if len(paces) == 1 else None
        calls = [call for function in functions for call in program.shared(CallGraph).callers(function)]
    return None


def _paces(function: Function) -> Iterator[float | None]:
    title, file = heading(function), function.file
    if found := _ANNOTATED.search(title):
        yield _seconds(found[1] or found[2], file.text, unit_named_in(title) or "ms")
    elif found := _EVERY.search(title):
        yield in_unit(int(found[1] or 1), found[2]).value
    elif found := _CRON.search(title):
        by_second = not found[1] and len(found[3].split()) == 5
        yield int(found[2] or 1) * (1 if by_second else 60)
    else:
        unit = "s" if file.front.name == "python" else "ms"
        for call in file.syntax.calls_in(function.node):
            if call.name in _WAITS and call.parts and _sets_pace(call):
                wait = call.parts[-1 if call.name.startswith("set") else 0]
                yield _seconds(wait.node.text(), file.text, unit)
        for wait_text in re.findall(r"new PeriodicTimer\((.+)\)", function.node.text()):
            yield _seconds(wait_text, file.text, unit)


def _sets_pace(call: Expr) -> bool:
    """A timer, or a wait in a loop that is not a pause after an error."""
    kinds = " ".join(above.kind() for above in call.node.ancestors())
    if call.name in ("setInterval", "NewTicker", "Tick"):
        return True
    loops = "while|do_statement|for_statement" if call.file.front.name == "go" else "while|do_statement"
    return bool(re.search(loops, kinds)) and not re.search("catch|except", kinds)


def _seconds(written: str, source: str, unit: str) -> float | None:
    """A product of numbers and a unit, or a name that the file sets to one, once."""
    if name := re.fullmatch(r"(?:\w+\.)?([A-Za-z_]\w*)", written.strip()):
        values = re.findall(rf"(?m)^[\w \t]*\b{name[1]}(?:: \w+)?\s*:?=\s*([^;\n]+)", source)
        written = values[0] if len(values) == 1 else written
    amount = amount_of(written)
    return in_unit(amount.number, amount.unit or unit).value if amount else None
