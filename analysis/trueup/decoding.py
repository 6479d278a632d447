"""Bytes to text. Only a byte-order mark says that they are not UTF-8, and a stray byte hides nothing."""

import codecs
import io


def encoding_of(head: bytes) -> str:
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def text_of(data: bytes, errors: str = "replace") -> str:
    return data.decode(encoding_of(data), errors)


def text_with_lf(data: bytes, errors: str = "replace") -> str:
    """The same, with every kind of line end as a line feed."""
    return io.StringIO(text_of(data, errors), newline=None).read()


def as_utf8(data: bytes) -> bytes:
    """For a search in bytes."""
    return text_of(data).encode() if encoding_of(data) == "utf-16" else data
