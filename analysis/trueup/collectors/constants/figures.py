"""Any figure in a file, under a name that survives edits. It works by lines, so a template will do."""

import re
from collections.abc import Iterator

from trueup.collectors.constants.sites import Site
from trueup.measures.constants.options import fixed_sleep, options_in

_ENTRY = re.compile(
    r"""(?P<indent>[ \t-]*+)(?:["']?(?P<key>[\w./-]+)["']?(?::(?=\s|$)|\s*=|(?=\s+\d)))?(?P<rest>.*)"""
)
_PAIR = re.compile(r"""["']?([\w./-]+)["']?: *(?:&\w+ +)?["']?(\d[\w.%]{0,20})["']?(?= *[,}])""")
_ALONE = re.compile(r"""\s*(?:&\w+ +)?["']?(?:\$\{[\w.]+:-?)?(\d[\w.%]{0,20})\}?["']?[;,]?""")
_NAME = re.compile(r"""\bname["']?: *["']?([\w.-]+)""")
_FRAME = frozenset(
    {"spec", "template", "jobTemplate", "containers", "env", "value", "data", "metadata", "annotations"}
)


def figure_sites(text: str) -> Iterator[Site]:
    """Each has the `name:` of its document as `workload`, and the nearest other as `container`."""
    above: list[tuple[int, str]] = []
    names: list[tuple[int, str]] = []
    document = None
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition(" #")[0].rstrip()[:1000]
        if line.startswith("---"):
            above, names, document = [], [], None
        if not (entry := _ENTRY.fullmatch(line)) or line.lstrip().startswith(("#", "{{")) or not line:
            continue
        depth, is_item = len(entry["indent"]), "-" in entry["indent"]
        names = [one for one in names if one[0] <= depth - is_item]
        if entry["key"]:
            above = [*(one for one in above if one[0] < depth), (depth, entry["key"])]
        if named := _NAME.search(line):
            document = document or named[1]
            names.append((depth, named[1]))
        keys = [key for _, key in above if key not in _FRAME]
        item = names[-1][1] if names else None
        if item and (line.count("value") == 1 and re.search(r"\bvalue:", line)):
            keys, item = [item], names[-2][1] if len(names) > 1 else None
        for key, written in _figures(line, entry["rest"] if entry["key"] else ""):
            name = ".".join([*keys, *[key] * (key not in ("", "value"))]) or "value"
            yield Site(name=name, line=number, text=written, workload=document, container=item)


def _figures(line: str, rest: str) -> Iterator[tuple[str, str]]:
    if alone := _ALONE.fullmatch(rest):
        yield "", alone[1]
    elif any(map(str.isdigit, line)):
        yield from _PAIR.findall(line)
        yield from ((one.name, one.text) for one in options_in(line))
        if sleep := fixed_sleep(re.sub(r"""["',]""", " ", line)):
            yield "sleep", sleep[0]
