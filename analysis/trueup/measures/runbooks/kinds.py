"""Which documents make promises: ADRs in force, runbooks and failure-mode catalogues."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from trueup.parsers.markdown import Markdown, Table

Kind = Literal["adr", "runbook", "catalogue", "other"]

_LEFT_OUT = re.compile(
    r"(?:^|/)(?:vendor(?:ed)?|third[-_]?party|external|site-packages|_?templates?|examples?|samples?|tests?"
    r"|testdata|fixtures|_?archived?|deprecated|obsolete|\.changeset|\.github|\.claude|\.cursor|\.agents?"
    r"|changelogs?|release[-_]?notes|post-?mortems?)/"
    r"|(?:^|/)(?:change(?:log|s)|history|news|release[-_]?notes|releases)\b[^/]*$"
    r"|(?:^|[-_./])(?:template|example|sample)\.\w+$|(?:^|/)_?template[-_][^/]*$",
    re.IGNORECASE,
)
_NAMED: dict[Kind, re.Pattern[str]] = {
    "adr": re.compile(r"(?<![a-z])(?:adrs?|decisions|decision[-_ ]records?)(?![a-z])"),
    "catalogue": re.compile(r"failure[-_ ]?(?:modes?|catalog)|(?<![a-z])fmea(?![a-z])"),
    "runbook": re.compile(
        r"(?<![a-z])(?:run[-_ ]?books?|playbooks?|on-?call|sops?|troubleshooting|disaster[-_ ]recovery"
        r"|incident[-_ ]response|alerts(?=/))(?![a-z])"
    ),
}
_DETECTION = re.compile(r"\W*(?:how )?detect(?:ion|ed)?\b", re.IGNORECASE)
_STATUS = re.compile(r"(?:^|[|.;] |\d )\W{0,4}status\W{0,4}:\W*(\w.*)", re.IGNORECASE | re.MULTILINE)
_FIELD = re.compile(r"\W{0,4}\w[\w /-]{0,30}\W{0,4}:\W*\w")
_NOT_IN_FORCE = re.compile(
    r"\W*(?:rejected|super[sc]eded|deprecated|withdrawn|obsolete|abandoned|replaced|retired|archived|declined"
    r"|proposed|proposal|draft|pending|deferred|design phase|in design|planning|planned)\b"
    r"|.*\bsuper[sc]eded by\b",
    re.IGNORECASE,
)
_BANNER = re.compile(
    r"(?i)\W*(?:\w+\W+)?(?:super[sc]eded by|this (?:adr|decision|document|runbook|alert) (?:is|was|has been)"
    r" (?:now )?(?:super[sc]eded|deprecated|obsolete|rejected|retired|removed))\b"
)
_NO_PROMISE = re.compile(
    r"\b(?:examples?|alternatives?|considered|rejected|options?|pros and cons|future|follow-?ups?|to-?dos?"
    r"|roadmap|planned|next steps|out of scope|non-goals?|open questions|change ?log"
    r"|history|templates?|gaps?)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Document:
    path: str
    kind: Kind
    markdown: Markdown


def is_left_out(path: str) -> bool:
    """Changelogs, templates, examples, archives and other people's documents."""
    return bool(_LEFT_OUT.search(path))


def kind_of(path: str, markdown: Markdown) -> Kind:
    if any(detection_column(table) is not None for table in markdown.tables):
        return "catalogue"
    return kind_named(path) or kind_named(markdown.title) or "other"


def kind_named(name: str) -> Kind | None:
    return next((kind for kind, words in _NAMED.items() if words.search(name.lower())), None)


def detection_column(table: Table) -> int | None:
    return next((index for index, name in enumerate(table.columns) if _DETECTION.match(name)), None)


def is_in_force(markdown: Markdown, kind: Kind) -> bool:
    """False where the document's status says that it is only proposed, or no longer holds."""
    opening = markdown.passages[:8]
    # A document's own status is among the fields at its top. Further down, it is a pod's or a ticket's.
    fields = takewhile(lambda one: kind == "adr" or _FIELD.match(one.text), opening)
    stated = (_STATUS.search(text) for text in (markdown.front_matter, *(one.text for one in fields)))
    statuses = [status[1] for status in stated if status][:1]
    statuses += [one.text for one in opening if one.headings and one.headings[-1].lower() == "status"]
    for table in markdown.tables[:1]:
        statuses += [
            row.cells[-1].text for row in table.rows if row.cells[0].text.lower().strip(":") == "status"
        ]
    if any(_BANNER.match(one.text) for one in opening):
        return False
    # Pods, volumes and alerts are pending far more often than a runbook is.
    own = (status for status in statuses if kind == "adr" or not re.match(r"(?i)\W*pending", status))
    return not any(map(_NOT_IN_FORCE.match, own))


def promises_under(headings: tuple[str, ...], kind: Kind) -> bool:
    """False under a heading such as Alternatives or Example, and in the Context that an ADR starts from."""
    # The first is the title, unless the document has none and it is as short as a section's name.
    sections = headings if headings and len(headings[0].split()) <= 2 else headings[1:]
    return not any(
        _NO_PROMISE.search(heading)
        or (kind == "adr" and re.search(r"(?i)context|background|problem", heading))
        for heading in sections
    )
