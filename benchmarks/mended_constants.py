"""Score trueup on public commits that mended a constant, at the commit before each.

    python -m benchmarks.mended_constants benchmarks/labels/mended-fresh.jsonl CLONES

CLONES holds a clone of each repository, in a folder named OWNER+NAME or in `repo` below that.
A fault is named when a finding, or its other side, lies within ten lines of a labelled side.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKS = ("constants/conflict", "constants/no-effect", "constants/temporary")
NEAR = 10


def findings(clone: Path, fix: str, repo: str) -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, repo)
        subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", clone, folder], check=True)
        subprocess.run(["git", "-C", folder, "checkout", "-q", f"{fix}^"], check=False, capture_output=True)
        subprocess.run(
            ["git", "-C", folder, "remote", "set-url", "origin", f"https://github.com/{repo}"], check=True
        )
        command = [
            sys.executable,
            "-m",
            "trueup",
            "scan",
            folder,
            "--store",
            f"{scratch}/store",
            "--format",
            "json",
        ]
        scan = subprocess.run(
            [*command, *(f"--check={check}" for check in CHECKS)],
            capture_output=True,
            check=False,
            cwd=scratch,
        )
    return [one for one in json.loads(scan.stdout or "{}").get("results", []) if one["verdict"] == "fail"]


def names(finding: dict, side: dict) -> bool:
    path, _, line = finding["details"].get("other", "").rpartition(":")
    places = (finding["path"], finding["line"]), (path, int(line or 0))
    return any(path == side["path"] and line and abs(line - side["line"]) <= NEAR for path, line in places)


def main(listed: str, clones: str, *only: str) -> None:
    cases = [json.loads(line) for line in Path(listed).read_text().splitlines()]
    cases = [case for case in cases if not only or case["fix"].startswith(only)]
    named = 0
    for case in cases:
        clone = Path(clones, case["repo"].replace("/", "+"))
        found = findings(
            clone / "repo" if (clone / "repo").is_dir() else clone,
            case["fix"],
            case["repo"],
        )
        hits = [one for one in found if any(names(one, side) for side in case["sides"])]
        named += bool(hits)
        said = (
            f"{hits[0]['severity']}: {hits[0]['message']}" if hits else f"MISSED, among {len(found)} findings"
        )
        print(f"{case['kind']:11} {case['repo']}@{case['fix'][:8]}  {said}", flush=True)
    print(f"{named} of {len(cases)} named, over {len({case['kind'] for case in cases})} kinds")


if __name__ == "__main__":
    main(*sys.argv[1:])
