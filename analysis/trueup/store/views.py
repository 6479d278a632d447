"""The SQL views that ship with trueup."""

import functools
import re
import textwrap
from dataclasses import dataclass

from trueup.resources import resource

_LEADING_COMMENT = re.compile(r"\s*(?:/\*(?P<block>.*?)\*/|(?P<lines>(?:--[^\n]*\n)+))", re.DOTALL)


@dataclass(frozen=True)
class View:
    name: str
    doc: str
    sql: str

    @property
    def check_id(self) -> str | None:
        """The check whose `$parameters` it uses."""
        named = re.search(r"parameters\s+of\s+`([\w/-]+)`", self.doc)
        return named[1] if named else None


@functools.cache
def views() -> dict[str, View]:
    found = {}
    for path in sorted(resource("queries/views").rglob("*.sql"), key=lambda path: path.name):
        sql = path.read_text(encoding="utf-8")
        comment = _LEADING_COMMENT.match(sql)
        doc = (comment["block"] or re.sub(r"(?m)^-- ?", "", comment["lines"])) if comment else ""
        found[path.stem] = View(path.stem, textwrap.dedent(doc).strip(), sql)
    return found
