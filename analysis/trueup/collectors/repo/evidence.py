"""The evidence blocks in a checkout's documents. They are measured when a snapshot is judged."""

from collections.abc import Iterator

from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.measures.runbooks.kinds import is_left_out, kind_named
from trueup.parsers.markers import SUFFIXES, BlockError, decoded, encoded, find_blocks
from trueup.tables.evidence import EvidenceBlock
from trueup.tables.sources import Unread


def find_evidence(checkout: Checkout, repo: str) -> Iterator[EvidenceBlock | Unread]:
    for path in checkout.paths:
        if not path.lower().endswith(SUFFIXES) or (checkout.folder / path).is_symlink():
            continue
        try:
            blocks = find_blocks(decoded(checkout.read(path)))
        except Unreadable as error:
            yield Unread(
                repo=repo, path=path, reason=str(error), gap=bool(kind_named(path)) and not is_left_out(path)
            )
        except BlockError as error:
            yield EvidenceBlock(repo=repo, path=path, line=error.line, problem=str(error))
        else:
            for block in blocks:
                yield EvidenceBlock(
                    repo=repo,
                    path=path,
                    line=block.line,
                    marker=encoded(block.marker).decode(errors="replace"),
                    body=encoded(block.body).decode(errors="replace"),
                    in_sentence=block.in_sentence,
                )
