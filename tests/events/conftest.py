import textwrap

import pytest

from trueup.collectors.code.collect import analyse
from trueup.collectors.code.program import Program
from trueup.tables.code import PublishSite


class MemoryTree:
    def __init__(self, files):
        self.files = {path: textwrap.dedent(text).lstrip("\n") for path, text in files.items()}

    def paths(self):
        return sorted(self.files)

    def read(self, path, limit):
        return self.files[path].encode()[:limit]


@pytest.fixture(scope="session")
def program_of():
    return lambda files: Program(MemoryTree(files), "shop")


@pytest.fixture(scope="session")
def rows_of(program_of):
    """`rows_of(files, RowClass)`: what the collector finds in these files."""
    return lambda files, row_class: [row for row in analyse(program_of(files)) if isinstance(row, row_class)]


@pytest.fixture(scope="session")
def assert_sites(rows_of):
    """The sites are exactly the lines that end in a comment such as `=> direct` or `=> outbox a.topic`."""

    def check(files):
        marked = {
            (path, number): line.rpartition(" => ")[2].split()
            for path, text in MemoryTree(files).files.items()
            for number, line in enumerate(text.split("\n"), 1)
            if "// => " in line or "# => " in line
        }
        sites = rows_of(files, PublishSite)
        found = {
            (site.path, site.line): [site.kind, site.topic][: len(marked.get((site.path, site.line), "."))]
            for site in sites
        }
        assert found == marked
        return sites

    return check
