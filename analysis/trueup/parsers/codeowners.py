"""Read CODEOWNERS, and match paths as GitHub and GitLab do."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from trueup.tables.owners import CodeOwner

_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d*\])?(?=\s|$)")
_WORD = re.compile(r"(?:\\.|[^\s\\])+")
_WILDCARDS = frozenset("*?[")


def parse_codeowners(text: str, repo: str, path: str, *, gitlab: bool) -> list[CodeOwner]:
    lines = [line.strip() for line in text.split("\n")]
    gitlab = gitlab or any(map(_SECTION.match, lines))
    rules, section = [], None
    defaults: list[str] = []
    for number, line in enumerate(lines, 1):
        if heading := _SECTION.match(line):
            section, defaults = heading[1].lower(), _owners(line[heading.end() :])
        elif not line.startswith("#") and (pattern := _WORD.match(line)):
            owners = _owners(line[pattern.end() :]) or defaults
            rules.append(
                CodeOwner(
                    repo=repo,
                    path=path,
                    line=number,
                    section=section,
                    pattern=pattern[0],
                    owners=owners,
                    gitlab=gitlab,
                )
            )
    return rules


def _owners(text: str) -> list[str]:
    # `@@maintainer` is a GitLab role, which is nobody in particular.
    return [word for word in text.partition("#")[0].split() if "@" in word[:-1] and "@@" not in word]


class PathPattern:
    """Matched folder by folder, so that no pattern can take long."""

    def __init__(self, pattern: str, *, gitlab: bool = False) -> None:
        text = re.sub(r"\\(.)", r"\1", pattern)
        anchored = text.startswith("/") or (not gitlab and "/" in text.rstrip("/"))
        parts = [part if gitlab else part.replace("[", "[[]") for part in text.split("/") if part]
        if text.endswith("/") or parts[-1:] == ["**"]:
            parts += ["**", "*"]
        elif parts[-1:] != ["*"]:
            parts.append("**")
        self._parts = parts if anchored else ["**", *parts]
        self._literals = frozenset(part for part in parts if _WILDCARDS.isdisjoint(part))

    def matches(self, names: list[str]) -> bool:
        if not self._literals.issubset(names):
            return False
        reached = {0}
        for part in self._parts:
            if part == "**":
                reached = set(range(min(reached), len(names) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
            if not reached:
                return False
        return len(names) in reached


class CodeOwners:
    def __init__(self, rules: Iterable[CodeOwner]) -> None:
        self._last_first = [
            (rule, PathPattern(rule.pattern.removeprefix("!"), gitlab=rule.gitlab))
            for rule in sorted(rules, key=lambda rule: -rule.line)
            if rule.gitlab or not rule.pattern.startswith("!")
        ]
        self._teams: dict[str, str | None] = {}

    def team(self, path: str) -> str | None:
        """Name the first group among the owners, else the first person. `@acme/payments` is `payments`."""
        if path not in self._teams:
            owners = sorted(self.owners(path), key=lambda owner: "/" not in owner)
            self._teams[path] = owners[0].rpartition("/")[2].removeprefix("@") if owners else None
        return self._teams[path]

    def owners(self, path: str) -> list[str]:
        names = path.split("/")
        matched = [rule for rule, pattern in self._last_first if pattern.matches(names)]
        closed = {rule.section for rule in matched if rule.pattern.startswith("!")}
        for rule in matched:
            if rule.owners and rule.section not in closed:
                return rule.owners
            closed.add(rule.section)
        return []
