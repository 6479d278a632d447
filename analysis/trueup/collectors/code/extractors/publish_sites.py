"""Rows of `publish_sites`."""

import re
from collections.abc import Iterator
from itertools import takewhile

from trueup.collectors.code.program import Program
from trueup.collectors.code.publish.climb import Hop, publishing
from trueup.collectors.code.publish.untraced import unused_senders
from trueup.tables.code import PublishSite

_COMMENT_LINE = re.compile(r"//|#|/\*(?!.*\*/\s*\S)|\*(?:\s|/?\s*$)")
_EPHEMERAL = re.compile(r"(?://|#|/\*|^\*)\s*trueup:\s*ephemeral\b[^\w*]*(\w.*?)\s*(?:\*/.*)?$")


def extract(program: Program) -> Iterator[PublishSite]:
    for site in publishing(program).sites:
        file = site.call.file
        line, end_line = site.call.lines
        function = file.syntax.named_function_around(site.call.node)
        reason = _ephemeral_reason(site) if site.kind in ("direct", "unresolved") else None
        yield PublishSite(
            repo=program.repo,
            service=file.service.name,
            path=file.path,
            line=line,
            end_line=end_line,
            function=function.title if function else None,
            kind="ephemeral" if reason else site.kind,
            system=site.sink.system,
            topic=site.topic,
            via=site.via,
            reason=reason,
        )
    found = publishing(program)
    followed = {
        hop.call.file.service
        for site in (*found.sites, *found.sinks)
        if site.kind != "task"
        for hop in site.chain()
    }
    for file, line, name in unused_senders(program, followed):
        yield PublishSite(
            repo=program.repo,
            service=file.service.name,
            path=file.path,
            line=line,
            end_line=line,
            function=None,
            kind="unresolved",
            system="a producer whose calls were not found",
            topic=None,
            via=name,
        )


def _ephemeral_reason(site: Hop) -> str | None:
    """The marker stands on the call's first line, or in the comment lines directly above."""
    lines, first = site.call.file.syntax.lines, site.call.lines[0] - 1
    if marker := _EPHEMERAL.search(lines[first]):
        return marker[1]
    above = (lines[number].lstrip() for number in reversed(range(first)))
    markers = map(_EPHEMERAL.match, takewhile(_COMMENT_LINE.match, above))
    return next((marker[1] for marker in markers if marker), None)
