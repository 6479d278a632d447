"""The Markdown documents of a checkout that may make promises."""

import re

from trueup.collectors.git.damage import placeholder_problem
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.decoding import text_of
from trueup.measures.runbooks.kinds import Document, is_in_force, is_left_out, kind_named, kind_of
from trueup.parsers.markdown import read_markdown
from trueup.parsers.markers import SUFFIXES
from trueup.tables.promises import DocumentProblem
from trueup.tables.schema import Row
from trueup.tables.sources import Unread

MAX_DOCUMENT_BYTES = 2**20
# Parsing is slow, so a file that its path does not mark must show one of these first.
_WORTH_PARSING = re.compile(r"\|\W{0,4}(?i:(?:how )?detect)|\bR[TP]O\b")
_TITLE = re.compile(r"^# (.*)", re.MULTILINE)


def is_document(path: str) -> bool:
    return path.lower().removesuffix(".erb").endswith(SUFFIXES)


def read_documents(checkout: Checkout, repo: str) -> tuple[list[Document], list[Row]]:
    """Return the documents in force, and rows for those that were not read."""
    documents, unread, problems = [], [], []
    for path in checkout.paths:
        if not is_document(path) or is_left_out(path) or (checkout.folder / path).is_symlink():
            continue
        try:
            data = checkout.read(path)
        except Unreadable:
            continue  # The search for evidence blocks reports it.
        text = text_of(data)
        title = _TITLE.search(text)
        if not (kind_named(path) or (title and kind_named(title[1])) or _WORTH_PARSING.search(text)):
            continue
        if problem := placeholder_problem(data):
            reason = f"its promises were not read: {problem}"
        elif len(data) > MAX_DOCUMENT_BYTES:
            reason = f"its promises were not read: it is over {MAX_DOCUMENT_BYTES >> 20} MB. Split it"
        elif "\0" in text:
            reason = "its promises were not read: it is not UTF-8. Save it as UTF-8"
        else:
            markdown = read_markdown(text)
            kind = kind_of(path, markdown)
            if is_in_force(markdown, kind):
                documents.append(Document(path, kind, markdown))
            elif kind in ("runbook", "catalogue"):
                reason = "its promises are not checked: its status says that it is not in force"
                unread.append(Unread(repo=repo, path=path, reason=reason))
            continue
        unread.append(Unread(repo=repo, path=path, reason=reason, gap=bool(kind_named(path))))
        problems.append(DocumentProblem(repo=repo, path=path, problem=reason))
    return documents, [*unread, *problems]
