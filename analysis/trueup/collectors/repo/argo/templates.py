"""Fill an ApplicationSet's templates: `{{name}}`, or the part of Go's templates that needs no loop."""

import posixpath
import re
from collections.abc import Callable
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.repo.checkout import Unreadable

Parameters = dict[str, Any]
MAX_CHARACTERS = 2**20
_ACTION = re.compile(r"\{\{((?:(?!\{\{).)*?)\}\}", re.DOTALL)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|`[^`]*`|[()|]|[^\s()|]+')


def normalized(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def as_text(value: Any) -> str:
    if value is None:
        return "<no value>"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _replace(old: str, new: str, text: str) -> str:
    if text.count(old) * len(new) > MAX_CHARACTERS:
        raise ValueError
    return text.replace(old, new)


def _printf(form: str, *values: Any) -> str:
    rest = iter(values)
    if re.search("%[^svd]", form) or form.count("%") != len(values):
        raise ValueError
    return re.sub("%[svd]", lambda _: as_text(next(rest)), form)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "index": dig,
    "dig": lambda *given: given[-2] if (found := dig(given[-1], *given[:-2])) is None else found,
    "default": lambda fallback, value=None: value or fallback,
    "ternary": lambda yes, no, test: yes if test else no,
    "hasKey": lambda holder, key: key in holder,
    "eq": lambda value, *others: value in others,
    "ne": lambda value, other: value != other,
    "not": lambda value: not value,
    "and": lambda *values: next((value for value in values if not value), values[-1]),
    "or": lambda *values: next((value for value in values if value), values[-1]),
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "trunc": lambda length, text: text[:length] if length >= 0 else text[length:],
    "contains": lambda part, text: part in text,
    "base": posixpath.basename,
    "dir": posixpath.dirname,
    "quote": lambda value: f'"{as_text(value)}"',
    "replace": _replace,
    "printf": _printf,
    "toString": as_text,
    "normalize": normalized,
}


def fill(value: Any, parameters: Parameters, *, go: bool) -> Any:
    """Return a copy in which each text, keys included, is filled."""
    if isinstance(value, dict):
        return {fill(key, parameters, go=go): fill(item, parameters, go=go) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, parameters, go=go) for item in value]
    if not isinstance(value, str) or "{{" not in value:
        return value
    if go:
        return _go_template(value, parameters)
    # Argo CD leaves a name that it does not know as it stands.
    return _ACTION.sub(lambda found: as_text(parameters.get(found[1].strip(), found[0])), value)


def _go_template(text: str, parameters: Parameters) -> str:
    pieces = _ACTION.split(text)
    for index in range(1, len(pieces), 2):
        if re.match(r"-\s", pieces[index]):
            pieces[index - 1], pieces[index] = pieces[index - 1].rstrip(), pieces[index][1:]
        if re.search(r"\s-\Z", pieces[index]):
            pieces[index + 1], pieces[index] = pieces[index + 1].lstrip(), pieces[index][:-1]
    output = []
    # For each open `if`: whether its current branch is taken, and whether any has been.
    branches = [(True, True)]
    for index, piece in enumerate(pieces):
        is_on = branches[-1][0]
        if index % 2 == 0:
            output.append(piece * is_on)
            continue
        if piece.lstrip().startswith("/*"):
            continue
        match _TOKEN.findall(piece):
            case ["if", *test]:
                taken = is_on and bool(_evaluate(test, parameters))
                branches.append((taken, taken or not is_on))
            case ["else", *test] if len(branches) > 1 and test[:1] in ([], ["if"]):
                done = branches[-1][1]
                taken = not done and (not test or bool(_evaluate(test[1:], parameters)))
                branches[-1] = (taken, taken or done)
            case ["end"] if len(branches) > 1:
                branches.pop()
            case tokens if is_on or tokens[:1] in (["range"], ["with"]):
                if (value := _evaluate(tokens, parameters)) is None or isinstance(value, dict | list):
                    raise Unreadable(f"not expanded: `{_shown(tokens)}` gives no text", gap=False)
                output.append(as_text(value))
    return "".join(output)


def _evaluate(tokens: list[str], parameters: Parameters) -> Any:
    try:
        return _pipeline(tokens[::-1], parameters)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise Unreadable(f"not expanded: trueup cannot evaluate `{_shown(tokens)}`", gap=False) from None


def _shown(tokens: list[str]) -> str:
    """Without its literals, which may be secret."""
    return " ".join('"..."' if token[0] in '"`' else token for token in tokens)[:80]


def _itself(value: Any) -> Any:
    return value


def _pipeline(stack: list[str], parameters: Parameters) -> Any:
    piped: list[Any] = []
    while True:
        function = _FUNCTIONS[stack.pop()] if stack[-1] in _FUNCTIONS else _itself
        arguments = []
        while stack and stack[-1] not in ("|", ")"):
            token = stack.pop()
            arguments.append(_pipeline(stack, parameters) if token == "(" else _operand(token, parameters))
        piped = [function(*arguments, *piped)]
        if not stack or stack.pop() == ")":
            return piped[0]


def _operand(token: str, parameters: Parameters) -> Any:
    if token[0] in '"`':
        return token[1:-1] if token[0] == "`" else re.sub(r'\\(["\\])', r"\1", token[1:-1])
    if token.startswith((".", "$.")):
        return dig(parameters, *filter(None, token.removeprefix("$").split(".")))
    return token == "true" if token in ("true", "false") else int(token)
