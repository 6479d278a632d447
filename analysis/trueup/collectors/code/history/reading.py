"""The publish sites of one tree, kept after its syntax trees are gone."""

import posixpath
from dataclasses import dataclass

from trueup.collectors.code.extractors import publish_sites
from trueup.collectors.code.program import Program
from trueup.collectors.code.tree import SourceTree
from trueup.config.sources import RepoSpec
from trueup.tables.code import PublishSite

# A formatter adds and removes these.
_LAYOUT = str.maketrans("", "", " \t\r\n,;'\"`")


@dataclass(frozen=True)
class Site:
    row: PublishSite
    # The call's lines, less their layout.
    text: str


@dataclass(frozen=True)
class CommitSites:
    tree: SourceTree
    sites: list[Site]
    # The service of each file that could not be read whole, by path.
    unread: dict[str, str]


def read_sites(tree: SourceTree, spec: RepoSpec) -> CommitSites:
    """Every tree is read with today's settings, so that only the code differs."""
    program = Program(tree, spec.name, spec.code)
    rows = [row for row in publish_sites.extract(program) if isinstance(row, PublishSite)]
    sites = [Site(row, _text(program, row)) for row in rows if row.kind not in ("relay", "task")]
    return CommitSites(tree, sites, {path: program.services.of(path).name for path in _unread(program)})


def _text(program: Program, row: PublishSite) -> str:
    lines = program.files[row.path].text.split("\n", row.end_line)
    return "".join(lines[row.line - 1 : row.end_line]).translate(_LAYOUT)


def _unread(program: Program) -> list[str]:
    paths = [*program.refused, *(path for path, file in program.files.items() if file.fault)]
    for service, extensions in program.unsupported.items():
        extension, count = extensions.most_common(1)[0]
        if count > sum(file.service == service for file in program.files.values()):
            alike = (path for path in program.paths if posixpath.splitext(path)[1] == extension)
            paths += [path for path in alike if program.services.of(path) == service]
    return paths
