"""What an opening marker asks for."""

import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

from trueup.errors import UsageError
from trueup.parsers.markers import Block
from trueup.parsers.yaml_text import YamlError, load_documents

SETTINGS = ("sql", "env", "where", "columns", "value", "chart", "title", "holds")
_KEY = re.compile(r"([ \t]*)([A-Za-z_]\w*)[ \t]*:(?![:=])(.*)")
_NAME = re.compile(r"\s*([^\s:;]+)(?=[\s;]|$)[ \t;]*")
# On the marker's first line, a semicolon outside quotes parts the settings.
_PARTS = re.compile(r"""('[^']*'|"[^"]*")|;\s*(?=[A-Za-z_]\w*:(?![:=]))""")
_QUOTED = re.compile(r""""([^"]*)"|'((?:[^']|'')*)'""")


@dataclass(frozen=True)
class Request:
    name: str | None = None
    sql: str | None = None
    env: str | None = None
    where: str | None = None
    columns: str | None = None
    value: str | None = None
    chart: str | None = None
    title: str | None = None
    holds: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    is_figure: bool = False

    @property
    def label(self) -> str:
        return self.title or self.name or "sql"


def read_request(block: Block) -> Request:
    if re.search("[\ud800-\udfff]", block.marker):
        raise UsageError("the marker is not UTF-8", "Save the document as UTF-8.")
    first, _, rest = block.marker.partition("\n")
    name = _NAME.match(first)
    first = _PARTS.sub(lambda found: found[1] or "\n", first[name.end() if name else 0 :].strip())
    given = _settings([*first.split("\n"), *textwrap.dedent(rest).split("\n")])
    params = _yaml("params", given.pop("params", "{}"))
    if not isinstance(params, dict):
        raise UsageError("`params` is not a mapping", "Write it as `params: {name: value}`.")
    params |= {key: _yaml(key, text) for key, text in given.items() if key not in SETTINGS}
    texts = {key: _unquoted(text) for key, text in given.items() if key in SETTINGS}
    is_figure = block.in_sentence or "value" in texts
    if bool(name) == ("sql" in texts):
        raise UsageError("a block takes either a table's name or `sql:`", "See `trueup evidence list`.")
    if is_figure and "chart" in texts:
        raise UsageError("a chart cannot stand in a sentence", "Give its markers lines of their own.")
    return Request(name=name[1] if name else None, params=params, is_figure=is_figure, **texts)


def _settings(lines: list[str]) -> dict[str, str]:
    """Not YAML, which would cut SQL at ` #` and refuse it at `: `. A value runs on to the next key."""
    found: dict[str, list[str]] = {}
    current = None
    for line in lines:
        key = _KEY.fullmatch(line)
        if key and (not key[1] or current is None):
            if key[2] in found:
                raise UsageError(f"`{key[2]}` is given twice", "Keep one; join conditions with AND.")
            current = found[key[2]] = [re.sub(r"^[|>][-+]?$", "", key[3].strip())]
        elif current is not None:
            current.append(line)
        elif line.strip():
            raise UsageError(f"`{line.strip()[:60]}` is no setting", "Write each as `name: value`.")
    settings = {key: textwrap.dedent("\n".join(parts)).strip() for key, parts in found.items()}
    for name in (name for name, text in settings.items() if not text):
        raise UsageError(f"`{name}` has no value", "Give it one, or remove it.")
    return settings


def _unquoted(text: str) -> str:
    quoted = _QUOTED.fullmatch(text)
    return (quoted[1] or (quoted[2] or "").replace("''", "'") or text) if quoted else text


def _yaml(key: str, text: str) -> Any:
    try:
        return next(load_documents(text), None)
    except YamlError as error:
        raise UsageError(f"`{key}` is not YAML: {error}", "Put text in quotes.") from None
