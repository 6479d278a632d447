"""Change one setting in a file's text, leave every other byte alone, and write the difference."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import yaml

from trueup.parsers.yaml_text import MAX_DEPTH
from trueup.redact.lines import is_harmless_setting

_BOM = "\ufeff"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
# It stops before what an owner added to the reading, such as a floor or a reason.
_MEASURED = re.compile(
    r"\bmeasured[\s:]+(?:on\s+)?\d{4}-\d\d-\d\d.*?(?=\s*(?:[;#(]|,\s|\.\s|\bfloor\b|$))", re.IGNORECASE
)
_CLAUSES = re.compile(r"#\s*trueup:[ \t]*", re.IGNORECASE)
_CONTEXT_LINES = 3


class NoSafePatch(Exception):
    """No safe patch can be made. The message says why."""


@dataclass(frozen=True)
class Edit:
    line: int
    probe: str
    field: str
    old: int
    new: int
    comment: str | None = None


@dataclass(frozen=True)
class Retune:
    """Another figure for the only one on its line that reads `old`."""

    line: int
    field: str
    old: str
    new: str
    comment: str | None = None


@dataclass(frozen=True)
class _Value:
    """A scalar or an alias, placed in the whole file. Lines count from 0."""

    event: Any
    keys: tuple[str, ...]
    key_line: int
    line: int
    column: int
    end_line: int
    end_column: int
    in_json: bool


def edited(text: str, edit: Edit | Retune) -> tuple[str, bool]:
    """Return the new text, which has the same lines, and whether it could hold the comment."""
    mark = _BOM if text.startswith(_BOM) else ""
    lines = _LINE.findall(text.removeprefix(mark))
    if isinstance(edit, Retune):
        commented = _retune(lines, edit)
        return mark + "".join(lines), commented
    try:
        values = list(_values("".join(lines), lines))
    except yaml.YAMLError:
        raise NoSafePatch("the file is no longer valid YAML or JSON") from None
    value = _find(values, edit)
    line = lines[value.line] if value.line < len(lines) else ""
    written = line[value.column : value.end_column]
    if value.end_line != value.line or written.strip("'\"") != str(edit.old):
        raise NoSafePatch(f"{edit.field} is not written as a plain {edit.old}; change it by hand")
    on_line = [other for other in values if other.line <= value.line <= other.end_line]
    commented = not value.in_json and all(other.end_line == value.line for other in on_line)
    before = list(lines)
    if edit.comment and commented:
        _comment(lines, value, max(other.end_column for other in on_line), edit.comment)
    line = lines[value.line]
    touched = {before[value.line], *(old for old, new in zip(before, lines, strict=True) if old != new)}
    if not all(is_harmless_setting(one, also=value.keys[-1]) for one in touched):
        raise NoSafePatch(
            f"a patch would show values that may be secret; set {edit.field} to {edit.new} by hand"
        )
    number = written.replace(str(edit.old), str(edit.new))
    lines[value.line] = line[: value.column] + number + line[value.end_column :]
    return mark + "".join(lines), commented


def _retune(lines: list[str], edit: Retune) -> bool:
    before, index = list(lines), edit.line - 1
    code = re.split(r"\s#", "".join(lines[index : index + 1]))[0]
    figures = list(re.finditer(rf"(?<![\w.-]){re.escape(edit.old)}(?![\w.])", code))
    if len(figures) != 1:
        raise NoSafePatch(f"the line does not hold {edit.old} just once; scan again, or change it by hand")
    if re.search(r"[&*]\w", code):
        raise NoSafePatch(f"the {edit.field} is a YAML anchor or alias, which other settings may use")
    on_line: list[_Value] = []
    with suppress(yaml.YAMLError):
        on_line = [one for one in _values("".join(lines), lines) if one.line <= index <= one.end_line]
    commented = len(on_line) > 1 and all(one.end_line == index and not one.in_json for one in on_line)
    if edit.comment and commented:
        _comment(lines, on_line[-1], max(one.end_column for one in on_line), edit.comment)
    touched = {before[index], *(old for old, new in zip(before, lines, strict=True) if old != new)}
    if not all(is_harmless_setting(one, also="value") for one in touched):
        raise NoSafePatch(f"a patch would show values that may be secret; set it to {edit.new} by hand")
    lines[index] = lines[index][: figures[0].start()] + edit.new + lines[index][figures[0].end() :]
    return commented


def safe_context(before: str, after: str) -> int:
    """The most lines that a patch can show around each change with no value that may be secret."""
    old, new = _LINE.findall(before), _LINE.findall(after)
    changed = {index for index, line in enumerate(old) if line != new[index]}
    for distance in range(1, _CONTEXT_LINES + 1):
        near = {index + step for index in changed for step in (-distance, distance)} - changed
        if not all(is_harmless_setting(old[index]) for index in near if 0 <= index < len(old)):
            return distance - 1
    return _CONTEXT_LINES


def difference(path: str, before: str, after: str, context: int) -> str:
    """Return a patch in git's format. `path` starts at the top of the checkout."""
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    # As git does, a tab marks the end of a name with spaces.
    end = "\t" if " " in path else ""
    lines = difflib.unified_diff(_LINE.findall(before), _LINE.findall(after), old + end, new + end, n=context)
    body = "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
    return body and f"diff --git {old} {new}\n{body}"


def _quoted(path: str) -> str:
    escaped = re.sub(r'[\x00-\x1f\x7f"\\]', lambda found: f"\\{ord(found[0]):03o}", path)
    return path if escaped == path else f'"{escaped}"'


def _find(values: list[_Value], edit: Edit) -> _Value:
    found = [v for v in values if edit.line - 1 in (v.key_line, v.line) and v.keys[-1:] == (edit.field,)]
    # A JSON 6902 operation may name its path after its value.
    operations = {
        v.keys[:-1]
        for v in values
        if v.keys[-1:] == ("path",)
        and getattr(v.event, "value", "").endswith(f"{edit.probe}Probe/{edit.field}")
    }
    found = [v for v in found if not v.keys[-2:-1] or not _is_other_probe(v.keys[-2], edit.probe)] + [
        v
        for v in values
        if edit.line - 1 in (v.key_line, v.line) and v.keys[-1:] == ("value",) and v.keys[:-1] in operations
    ]
    if any(v.event.anchor for v in found):
        raise NoSafePatch(f"{edit.field} is a YAML anchor or alias, which other settings may use")
    found = [v for v in found if v.event.value == str(edit.old)]
    if not found:
        raise NoSafePatch(f"the line no longer holds {edit.field}: {edit.old}; scan again")
    if len(found) > 1:
        raise NoSafePatch(f"the line sets {edit.field} more than once; give each a line of its own")
    return found[0]


def _is_other_probe(key: str, probe: str) -> bool:
    return key in ("startupProbe", "readinessProbe", "livenessProbe") and key != f"{probe}Probe"


def _values(text: str, lines: list[str], first_line: int = 0, inline: bool = False) -> Iterator[_Value]:
    """Yield every value of a text, and of the patches that it holds in literal blocks."""
    # Kustomize hands a patch that opens with a bracket to a JSON parser, whatever the file's name.
    in_json = text.lstrip().startswith(("[", "{"))
    own_lines = _LINE.findall(text)

    def place(mark: Any) -> tuple[int, int]:
        line = first_line + mark.line
        if not inline or mark.line >= len(own_lines) or line >= len(lines):
            return line, mark.column
        indent = len(lines[line].rstrip("\r\n")) - len(own_lines[mark.line].rstrip("\r\n"))
        return line, mark.column + indent

    # For each open collection: whether it is a mapping, the entries read, and the current key with its line.
    stack: list[list[Any]] = []
    for number, event in enumerate(yaml.parse(text, Loader=yaml.CSafeLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
        if not isinstance(event, yaml.NodeEvent):
            continue
        line, column = place(event.start_mark)
        is_key = bool(stack) and stack[-1][0] and stack[-1][1] % 2 == 0
        if stack:
            stack[-1][1] += 1
            if is_key or not stack[-1][0]:
                stack[-1][2:] = getattr(event, "value", "") if is_key else f"{first_line}.{number}", line
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append([isinstance(event, yaml.MappingStartEvent), 0, "", line])
            if len(stack) > MAX_DEPTH:
                raise NoSafePatch(f"the file is nested more than {MAX_DEPTH} levels deep")
        elif getattr(event, "style", None) == "|" and not inline:
            try:
                yield from list(_values(getattr(event, "value", ""), lines, line + 1, inline=True))
            except yaml.YAMLError:
                continue  # A block of other text, such as a script.
        else:
            keys = () if is_key else tuple(entry[2] for entry in stack)
            end = place(event.end_mark)
            if getattr(event, "style", None) in ("|", ">"):
                end = max(line, end[0] - 1), 0
            yield _Value(event, keys, stack[-1][3] if stack else line, line, column, *end, in_json)


def _comment(lines: list[str], value: _Value, code_end: int, comment: str) -> None:
    """Replace the reading on or above the line, or else add one at its end."""
    start = lines[value.line].find("#", code_end)
    if start >= 0 and _replace_reading(lines, value.line, start, comment):
        return
    above = value.key_line - 1
    while above >= 0 and lines[above].lstrip().startswith("#"):
        if _replace_reading(lines, above, 0, comment):
            return
        above -= 1
    line = lines[value.line]
    # A `trueup:` comment runs to the end of the line, so the reading joins it as a clause.
    if start >= 0 and (clauses := _CLAUSES.search(line, start)):
        lines[value.line] = f"{line[: clauses.end()]}{comment}; {line[clauses.end() :]}"
        return
    code = line.rstrip()
    lines[value.line] = f"{code}  # {comment}{line[len(code) :]}"


def _replace_reading(lines: list[str], index: int, start: int, comment: str) -> bool:
    line = lines[index]
    found = _MEASURED.search(line.rstrip(), start)
    if found:
        lines[index] = line[: found.start()] + comment + line[found.end() :]
    return bool(found)
