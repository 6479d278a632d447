"""Compare names whatever their case and separators."""

import re


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
