"""Score publish sites against labels: `python -m benchmarks.publish_sites LABELS CHECKOUTS`.

CHECKOUTS holds each repository at its labelled commit, in a folder of its name. A site is right when its
lines hold a label of its kind. Only direct and outbox sites are scored.
"""

import json
import sys
from pathlib import Path

from trueup.collectors.code.extractors import publish_sites
from trueup.collectors.code.program import Program
from trueup.collectors.code.tree import WorkTree

SCORED = ("direct", "outbox")


def fits(site, label):
    return (site.path, site.kind) == (label["path"], label["kind"]) and site.line <= label[
        "line"
    ] <= site.end_line


def main(labelled, checkouts):
    print(
        "| Repository | Right | Wrong | Missed | Unresolved | Precision | Recall |\n"
        "|---|--:|--:|--:|--:|--:|--:|"
    )
    for case in map(json.loads, Path(labelled).read_text().splitlines()):
        name = case["repo"].partition("/")[2]
        found = list(publish_sites.extract(Program(WorkTree(Path(checkouts, name)), name)))
        sites, labels = (
            [one for one in found if one.kind in SCORED],
            [one for one in case["sites"] if one["kind"] in SCORED],
        )
        wrong = [site for site in sites if not any(fits(site, label) for label in labels)]
        missed = [label for label in labels if not any(fits(site, label) for site in sites)]
        right, unresolved = len(sites) - len(wrong), sum(one.kind == "unresolved" for one in found)
        shares = (
            f"{1 - len(bad) / len(of):.2f}" if of else "" for bad, of in ((wrong, sites), (missed, labels))
        )
        print(
            "|",
            " | ".join(map(str, (case["repo"], right, len(wrong), len(missed), unresolved, *shares))),
            "|",
        )
        for site in wrong:
            print(f"wrong: {site.kind} {site.path}:{site.line} {site.via}", file=sys.stderr)
        for label in missed:
            print(f"missed: {label['kind']} {label['path']}:{label['line']}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
