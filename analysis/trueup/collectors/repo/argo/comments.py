"""Find a comment which states that an Application syncs manually.

Only a plain statement about the Application or its environment counts. Any word that is not known to
leave the meaning alone, such as `if`, `no`, `was` or `secrets`, disqualifies the clause.
"""

import re
from dataclasses import dataclass

from trueup.measures.environments.names import is_stage, words

_SYNC = r"(?:sync(?:s|ed|ing|hroni[sz](?:ed|ation))?|deploy(?:s|ed|ments?)?)"
_AUTO = rf"auto(?:mated|matic)?[- ]?{_SYNC}"
_CLAIM = re.compile(
    rf"\b(?:manual(?:ly)?[- ]{_SYNC}|{_SYNC}(?: policy)?:? (?:(?:is|are|only) )*(?:manual(?:ly)?|by hand)"
    rf"|{_AUTO}:? (?:(?:is|are|deliberately|intentionally|turned) )*(?:disabled|off)"
    rf"|(?:no|not|never) {_AUTO}|(?:not|never) {_SYNC} automatically"
    rf"|manual approval (?:is )?(?:required )?(?:before|for|to) {_SYNC})\b"
)
_NEUTRAL = (
    "a an the this these it they we all every each is are be must will should does do has have require "
    "requires required need needs use uses only always stays remains app apps application applications "
    "applicationset appset environment env cluster service services changes releases argo argocd cd note "
    "important warning policy in on for to of here deliberately intentionally safety now"
)
_TAKES_IT_BACK = re.compile(
    r"\b(?:if|when|unless|until|not|no|never|unnecessary|optional|possible|allowed|also|too|still|can|may|"
    r"was|were|would|during|except|removed|replaced|run|command|with|via|using|windows?|retry|fails?)\b|\?"
)
_COMMENT = re.compile(r"""^(?:[^#"']|"[^"]*"|'[^']*'|(?<=\S)#)*+#+(.*)""")
_MAX_LINE = 500


@dataclass(frozen=True)
class _Claim:
    line: int
    # The words that say what it is about, such as `prod` or `ledger`.
    about: frozenset[str]
    # The first and last line of what it can speak for.
    reach: tuple[int, int]


class ManualClaims:
    def __init__(self, text: str) -> None:
        self._claims: list[_Claim] = []
        if not re.search(r"(?i)manual|by hand|auto", text):
            return
        lines = text.splitlines()
        ends = [number for number, line in enumerate(lines, 1) if line.startswith("---")] + [len(lines) + 1]
        start = 0
        for end in ends:
            body = lines[start : end - 1]
            # Comments with no document of their own, as at the top of a file, speak for what follows.
            is_heading = all(line.lstrip()[:1] in ("", "#") for line in body)
            self._read(body, start, (start, len(lines) if is_heading and not start else end))
            start = end

    def line_for(self, line: int, env: str | None, name: str) -> int | None:
        """Return the line of a claim about the Application that is declared at `line`."""
        own = {*words(name), *words(env or "")}
        fitting = (c.line for c in self._claims if c.reach[0] <= line <= c.reach[1] and c.about <= own)
        return next(fitting, None)

    def _read(self, body: list[str], start: int, reach: tuple[int, int]) -> None:
        generators_indent, carried = None, ""
        for number, line in enumerate(body, start + 1):
            code, indent = line.strip(), len(line) - len(line.lstrip())
            if code.startswith("generators:"):
                generators_indent = indent
            elif code[:1] not in ("", "#", "-") and indent <= (generators_indent or 0):
                generators_indent = None
            found = _COMMENT.match(line[:_MAX_LINE])
            comment = found[1].strip() if found else ""
            # A sentence that began on the line above may hold the `if`.
            text = f"{carried} {comment}" if comment[:1].islower() else comment
            carried = text[-_MAX_LINE:] if code.startswith("#") else ""
            for about in _claims_in(text.lower()):
                # Among generators, one that names nothing is about a single element.
                if about or generators_indent is None:
                    self._claims.append(_Claim(number, about, reach))


def _claims_in(comment: str) -> list[frozenset[str]]:
    claims = []
    for sentence in re.split(r"[.;!](?:\s|$)", comment):
        clauses = re.split(r",| - | \u2014 |\(|\bbut\b|\bwhile\b", sentence)
        for index, clause in enumerate(clauses):
            if not (found := _CLAIM.search(clause)):
                continue
            before, after = clause[: found.start()], clause[found.end() :]
            is_advice = re.search(r"^\W*(?:to|for|use) $|(?<!need )(?<!have )\bto $", before)
            if is_advice or _TAKES_IT_BACK.search(" ".join([*clauses[:index], after])):
                continue
            scope = re.match(r"\s*(?:\w+ )?(?:for|of|in|on|to) (.*?)(?: after | once |$)", after)
            about = set(_words(f"{before} {scope[1] if scope else ''}")) - set(_NEUTRAL.split())
            if not any(map(is_stage, about)):
                about |= set(filter(is_stage, _words(sentence)))
            claims.append(frozenset(about))
    return claims


def _words(text: str) -> list[str]:
    return [word for word in words(re.sub(r"[^\w-]+", " ", text).strip()) if word]
