"""From the paths of a dump to text: folders, archives, encodings, and the logs between the data."""

import codecs
import gzip
import os
import re
import sys
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from trueup.decoding import encoding_of
from trueup.errors import SourceError

STDIN = "standard input"
DUMP_AGAIN = (
    "Save it with: kubectl get deployments,statefulsets,daemonsets,replicasets,controllerrevisions,"
    "cronjobs,jobs,pods,hpa,nodes,events -A -o json > dump.json"
)
# The API server refuses objects a tenth of this size.
MAX_OBJECT_MB = 32
CHUNK = 1 << 20
# What reading a damaged file or archive raises.
DAMAGE = (OSError, EOFError, zlib.error, tarfile.TarError)

_DATA_SUFFIXES = frozenset({"", ".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".txt", ".out", ".dump"})
_LOGS_START, _LOGS_END = "==== START logs for container ", "==== END logs for container "
# What kubectl writes on standard error, which `2>&1` puts before the data.
_WARNINGS = re.compile(r"(?:(?:Warning: |[IWE]\d{4} \d\d:\d\d:\d\d\.).*\n)*")


class BrokenDump(Exception):
    """Why a file cannot be read, in words that follow its name. It never quotes the file."""

    def __init__(self, reason: str, remedy: str = DUMP_AGAIN) -> None:
        super().__init__(reason, remedy)
        self.reason = reason
        self.remedy = remedy


def cut_short(where: str) -> BrokenDump:
    return BrokenDump(f"is cut short {where}", f"Copy the whole file, or dump again. {DUMP_AGAIN}")


def too_large() -> BrokenDump:
    return BrokenDump(f"holds a value of more than {MAX_OBJECT_MB} MB, which no Kubernetes object reaches")


def damaged(error: Exception) -> BrokenDump:
    if isinstance(error, OSError) and error.strerror:
        return BrokenDump(f"cannot be read ({error.strerror})", "Check its permissions.")
    return BrokenDump("is a damaged or truncated archive", "Copy it again.")


@dataclass(frozen=True)
class DumpFile:
    name: str
    # Named by the user, and so meant as a dump, unlike a file that lies in a folder or an archive.
    named: bool
    # To be read before the next file is asked for.
    content: IO[bytes] | BrokenDump


def dump_files(path: str) -> Iterator[DumpFile]:
    """Yield the files at a path that may hold cluster data."""
    if path == "-":
        if sys.stdin.isatty():
            raise SourceError("--dump - reads standard input, and nothing is piped to it", DUMP_AGAIN)
        yield from _opened(STDIN, sys.stdin.buffer, named=True)
    elif Path(path).is_dir():
        yield from _walk(Path(path))
    elif Path(path).exists():
        yield from _opened(path, None, named=True)
    else:
        raise SourceError(f"{path} does not exist", "Give --dump a file, a folder, or - for standard input.")


def _walk(folder: Path) -> Iterator[DumpFile]:
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names)):
            if _may_hold_data(path.name) and path.is_file():
                yield from _opened(str(path), None, named=False)
    for error in closed:
        yield DumpFile(str(error.filename), False, damaged(error))


def _may_hold_data(name: str) -> bool:
    path = PurePosixPath(name.lower().removesuffix(".gz"))
    return path.suffix in _DATA_SUFFIXES and path.name != "logs.txt" and not path.name.startswith(".")


def _opened(name: str, given: IO[bytes] | None, *, named: bool) -> Iterator[DumpFile]:
    try:
        with ExitStack() as stack:
            file: Any = given or stack.enter_context(Path(name).open("rb"))
            if file.peek(2)[:2] == b"\x1f\x8b":
                file = stack.enter_context(gzip.GzipFile(fileobj=file))
            if not (named and file.peek(262)[257:262] == b"ustar"):
                yield DumpFile(name, named, file)
                return
            archive = stack.enter_context(tarfile.open(fileobj=file, mode="r|"))
            for member in archive:
                if member.isfile() and _may_hold_data(member.name):
                    yield from _opened(f"{name}/{member.name}", archive.extractfile(member), named=False)
            # tarfile takes a stream that stops between members for a whole one; gzip knows better.
            while file.read(CHUNK):
                pass
    except DAMAGE as error:
        yield DumpFile(name, named, damaged(error))


def text_of(file: IO[bytes]) -> Iterator[str]:
    """Yield the text in pieces, with container logs blanked so that line numbers hold."""
    blocks = iter(partial(file.read, CHUNK), b"")
    head = next(blocks, b"")
    pieces = codecs.iterdecode(chain([head], blocks), encoding_of(head), errors="replace")
    first = next(pieces, "")
    warnings = match[0] if (match := _WARNINGS.match(first)) else ""
    yield from _without_logs(chain([_blank(warnings) + first[len(warnings) :]], pieces))


def _without_logs(pieces: Iterator[str]) -> Iterator[str]:
    in_logs = False
    for text in _whole_lines(pieces):
        kept, start = [], 0
        while (found := _next_marker(text, start, in_logs)) >= 0:
            end = text.find("\n", found) + 1 or len(text)
            kept.append(_blank(text[start:end]) if in_logs else text[start:found] + "\n")
            start, in_logs = end, not in_logs
        kept.append(_blank(text[start:]) if in_logs else text[start:])
        if piece := "".join(kept):
            yield piece
    if in_logs:
        raise cut_short("inside a container's logs")


def _next_marker(text: str, start: int, in_logs: bool) -> int:
    if in_logs:
        # A log need not end its last line.
        return text.find(_LOGS_END, start)
    if text.startswith(_LOGS_START, start):
        return start
    found = text.find("\n" + _LOGS_START, start)
    return found + 1 if found >= 0 else -1


def _whole_lines(pieces: Iterator[str]) -> Iterator[str]:
    """Recut the text so that no marker is split. A line longer than a piece is not held back."""
    rest = ""
    for piece in pieces:
        text = rest + piece
        end = text.rfind("\n") + 1 or (len(text) if len(text) > CHUNK else 0)
        rest = text[end:]
        yield text[:end]
    yield rest


def _blank(text: str) -> str:
    return "\n" * text.count("\n")
