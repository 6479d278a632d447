"""Tell the metrics and alerts in a document from its columns, functions, settings and classes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from trueup.measures.runbooks.kinds import Document, detection_column, promises_under
from trueup.measures.runbooks.sentences import around, is_hedged
from trueup.parsers.markdown import CodeBlock, Passage, Span, Table
from trueup.parsers.promql import Unparseable
from trueup.parsers.selectors import selectors_in
from trueup.tables.promises import SignalKind

_MAX_NAME_TEXT = 2000
_METRIC = re.compile(r"[a-z][a-zA-Z0-9]*+(?:[_:][a-zA-Z0-9]++)++")
_ALERT = re.compile(r"(?=\w*[a-z])[A-Z][a-z0-9]*+[A-Z][A-Za-z0-9]++")
_PLAIN_NAME = re.compile(rf"(?<![\w./:$-])(?:{_METRIC.pattern}|{_ALERT.pattern})(?![\w(/*<-]|\.\w)")
_COMPARED = re.compile(rf"({_METRIC.pattern})(\{{[^{{}}]*\}})?(?: ?(?:[<>]=?|[=!]=|[≥≤]) ?\d.*)?")
_ONLY_PROMQL = re.compile(r"\w\{\s*\w+\s*(?:=~?|![=~])\s*[\"']|\[\d+[smhdw]\]|\b(?:absent|by ?|without ?)\(")
_SUFFIX = re.compile(
    r"(?:_\w{1,200}_(?:total|bucket|seconds|bytes|ratio)|s_total|(?:seconds|bytes)_(?:sum|count))$"
)
_MEASURED = re.compile(r"_(?:lag|depth|backlog|pending|up|seconds|total)$")
_THRESHOLD = re.compile(r"(?i) ?(?:[<>]=?|==|[≥≤]|above|over|exceeds|below) ?\d")
_NOT_SCRAPED = re.compile(r"(?i)\b(?:sql|select|where|rows?|tables?|columns?|logs?|logged|redis-cli)\b")
_SETTING_WORD = re.compile(r"(?:^|_)(?:max|min|timeout|ttl|interval|limit|threshold|period)_(?!.*total$)")
# PostgreSQL's views and the fields of Redis's INFO. Their exporters' metrics have longer names.
_BUILT_IN = re.compile(
    r"pg_(?:stat(?:io)?_(?:(?:user|all|sys|progress)_)?[a-z]+|[a-z]+|replication_slots|prepared_xacts)"
    r"|(?:connected|blocked)_(?:clients|slaves)|used_memory\w*|(?:evicted|expired)_keys|keyspace_(?:hits|misses)"
    r"|rejected_connections|mem_fragmentation_ratio|instantaneous_\w+"
)
_PLACEHOLDER = re.compile(
    r"(?i:(?:^|_)(?:my|your|foo|bar|example|some|xxx?)_|metric_name)|^(?:My|Foo|Your)[A-Z]"
)
_METRIC_NOUN = r"metrics?|gauges?|counters?|histograms?|series"
_ALERT_NOUN = r"alerts?|alerting rules?|alertname"
_OTHER_NOUN = (
    r"columns?|tables?|views?|fields?|functions?|methods?|settings?|keys?|options?|param(?:eter)?s?|flags?"
    r"|labels?|variables?|propert(?:y|ies)|attributes?|index|topics?|class|exceptions?|annotations?"
    r"|config\w*|headers?"
)
_NOUN = rf"(?:(?P<metric>{_METRIC_NOUN})|(?P<alert>{_ALERT_NOUN})|(?P<other>{_OTHER_NOUN}))"
_LISTED = r"(?:`[^`]*`(?:,? (?:and|or) |, | ?/ ?))*"
_NOUN_BEFORE = re.compile(rf"(?i)\b{_NOUN}(?: named| called)?:? \(?{_LISTED}$")
_NOUN_AFTER = re.compile(
    rf"(?i)(?:(?:,? (?:and|or) |, )`[^`]*`)* \(?(?:prometheus )?{_NOUN}\b(?! (?:{_OTHER_NOUN})\b)"
)
_MONITORING = re.compile(rf"(?i)\b(?:{_METRIC_NOUN}|prometheus|alert(?:s|ing)?)\b")
_ALERTING = re.compile(
    r"(?i)\b(?:alert(?:s|ed|ing)?|pages?|paged) (?:\w+ )?(?:on|when|if|once)\b"
    r"|\b(?:fires?|triggers?) (?:when|if|on)\b"
)
_FIRES = re.compile(r"(?i)\b(?:alerts?|fires?|firing|pages?|P[0-4])\b")
_LOOKED_AT = re.compile(r"(?i)\b(?:dashboards?|panels?|graphs?|manual\w*|no alert|not alerted)\b")
_OTHER_SYSTEM = re.compile(
    r"(?i)\b(?:cloudwatch|datadog|new ?relic|splunk|sentry|statsd|dynatrace|azure monitor)\b"
)
_CONDITION = re.compile(
    r"(?:Down|High|Low|Fail(?:ed|ing|ures?)|Errors|Stalled|Stuck|Missing|Absent|Unhealthy|Unavailable|Not|Too|Slow"
    r"|Full|Lag(?:ging)?|Latency|Backlog|Degraded|Exceeded|Growing|Burn|Expiring|Unreachable)(?![a-z])"
)
_STATE = re.compile(
    r"\w+(?:Exception|Error|BackOff)|Err[A-Z]\w+|OOMKilled|NotReady|NotFound|Failed[A-Z]\w+"
    r"|Partially\w+|\w*DeadlineExceeded|TooManyRequests"
)
_ALERT_LABEL = re.compile(r"(?i)\W*alerts?(?: name)?:")
_ALERT_COLUMN = re.compile(r"(?i)(?:prometheus )?alerts?(?: ?name| rule)?")
_WATCHING_COLUMN = re.compile(r"(?i)\W*(?:alert|alarm|monitor|signal|metric)")
_DENIED_BEFORE = re.compile(
    r"(?i)\b(?:not|never|no alerts?|(?:missed|unseen|undetected) by)"
    r"(?: (?:covered|caught|detected|seen|by|on|in|for|even|the|alert|trigger|fire|reads))* $"
)
_DENIED_AFTER = re.compile(
    r"(?i)(?: alert)? \(?(?:(?:(?:does|will|would|may) not|doesn.t|won.t|cannot|can.t|never)"
    r" (?:fire|catch|cover|detect|see|trigger|page)|misses|(?:stays|remains|is) (?:silent|quiet|green))"
)
_METRIC_COLUMN = re.compile(r"(?i)(?:prometheus )?metrics?(?: name)?")


@dataclass(frozen=True)
class Mention:
    line: int
    name: str
    kind: SignalKind
    certain: bool
    wants_alert: bool
    detects: bool = False


def signals_in(document: Document) -> Iterator[Mention]:
    markdown, kind = document.markdown, document.kind
    for passage in markdown.passages:
        if promises_under(passage.headings, kind):
            yield from _in_passage(passage, _role(passage, document))
    for table in markdown.tables:
        if promises_under(table.headings, kind):
            roles = _roles(table)
            for row in (row for row in table.rows if not row.ragged):
                for cell, role, column in zip(row.cells, roles, table.columns, strict=True):
                    yield from _in_passage(cell, role, watches=bool(role or _WATCHING_COLUMN.match(column)))
    for block in markdown.blocks:
        if block.language in ("promql", "") and promises_under(block.headings, kind):
            yield from _in_block(block)


def _role(passage: Passage, document: Document) -> str:
    """What its place says of a passage, as a column's heading does of a cell."""
    if passage.is_heading and document.kind == "runbook":
        is_own_page = passage.text == PurePosixPath(document.path).stem
        return "alert" if is_own_page and len(re.findall(r"[A-Z][a-z]", passage.text)) > 2 else "heading"
    if _ALERT_LABEL.match(passage.text):
        return "heading"
    if re.match(r"(?i)detection:", passage.text):
        return "detection"
    if passage.text.startswith("`"):
        above = passage.lead if passage.lead.endswith(":") else "".join(passage.headings[-1:])
        if said := re.search(r"(?i)\b(?:(metrics|gauges)|alerts)\b", above):
            return "metric" if said[1] else "heading"
    return ""


def _in_block(block: CodeBlock) -> Iterator[Mention]:
    if is_hedged(block.lead):
        return
    # A block often holds several queries, apart by blank lines or one to a line.
    for query in re.finditer(r"(?:.+\n?)+", block.text):
        if block.language or _ONLY_PROMQL.search(query[0]):
            lines = query[0].split("\n")
            alone = (name for line in lines if _ONLY_PROMQL.search(line) for name in _queried(line))
            first = block.line + block.text.count("\n", 0, query.start())
            for name in _queried(query[0]) or sorted(set(alone)):
                line = first + query[0].partition(name)[0].count("\n")
                yield Mention(line, name, "metric", certain=True, wants_alert=False)


def _roles(table: Table) -> list[str]:
    """What each column's heading says of its cells."""
    names = [name.lower() for name in table.columns]
    roles = [
        "alert"
        if _ALERT_COLUMN.fullmatch(name) or (name == "name" and "severity" in names)
        else "metric"
        if _METRIC_COLUMN.fullmatch(name)
        else ""
        for name in names
    ]
    if (detection := detection_column(table)) is not None:
        roles[detection] = "detection"
    return roles


def _in_passage(passage: Passage, role: str, *, watches: bool = False) -> Iterator[Mention]:
    """`watches` is true of a cell that says how its row's failure is noticed."""
    spans = list(passage.spans)
    if role:
        prose = re.sub(r"`[^`]*`", lambda code: " " * len(code[0]), passage.text)
        spans += [Span(word[0], passage.line, *word.span()) for word in _PLAIN_NAME.finditer(prose)]
    for span in spans:
        before, after = around(passage.text, span)
        sentence = f"{before} {after}"
        if len(span.text) > _MAX_NAME_TEXT or is_hedged(sentence) or is_hedged(passage.lead):
            continue
        said = _NOUN_AFTER.match(after) or _NOUN_BEFORE.search(before)
        noun = said.lastgroup if said else None
        if noun == "other" or _PLACEHOLDER.search(span.text.partition("{")[0]):
            continue
        ours = not _OTHER_SYSTEM.search(sentence)
        detects = watches and not (_DENIED_BEFORE.search(before) or _DENIED_AFTER.match(after))
        if _ALERT.fullmatch(span.text):
            certain = _is_alert(span, passage, noun, role, sentence)
            yield Mention(span.line, span.text, "alert", certain and ours, wants_alert=True, detects=detects)
            continue
        is_detection = role == "detection" and not _LOOKED_AT.search(sentence)
        wants_alert = is_detection or bool(_ALERTING.search(sentence))
        for name, certain in _metrics(span.text, noun, role, before, after):
            yield Mention(span.line, name, "metric", certain and ours, wants_alert and ours, detects)


def _is_alert(span: Span, passage: Passage, noun: str | None, role: str, sentence: str) -> bool:
    if _STATE.fullmatch(span.text):
        return role == "alert" and passage.text.strip("`") == span.text
    is_code = passage.text[span.start] == "`"
    if (noun == "alert" and is_code) or (role == "alert" and passage.text.strip("`") == span.text):
        return True
    # Product names are spelled like alerts, but hold no word for what is wrong.
    placed = (
        role in ("heading", "alert") or noun == "alert" or (role == "detection" and _FIRES.search(sentence))
    )
    is_alone = passage.text.strip("`") == span.text and len(re.findall(r"[A-Z][a-z]", span.text)) > 2
    placed = placed or (role == "detection" and is_alone)
    fires = re.match(r" (?:fires|is firing|pages)\b", passage.text[span.end : span.end + 12])
    return bool((placed or fires) and _CONDITION.search(span.text))


def _metrics(text: str, noun: str | None, role: str, before: str, after: str) -> list[tuple[str, bool]]:
    """The names in a span, and whether each can only be a metric."""
    if _ONLY_PROMQL.search(text) and (names := _queried(text)):
        return [(name, True) for name in names]
    written = _COMPARED.fullmatch(text.strip())
    if not written or (_BUILT_IN.fullmatch(written[1]) and written[1] != "pg_up"):
        return []
    name, sentence = written[1], f"{before} {after}"
    is_long = name.count("_") > 1
    # A counter may be a column or a variable, so that noun needs the spelling as well.
    if written[2] or (noun == "metric" and (is_long or not re.search(r"(?i)counter|series", sentence))):
        return [(name, name.islower())]
    if _SETTING_WORD.search(name) or _NOT_SCRAPED.search(sentence) or not name.islower():
        return [(name, False)]
    compared = bool(_THRESHOLD.match(text[len(name) :] + after))
    shaped, measured = bool(_SUFFIX.search(name)), bool(_MEASURED.search(name))
    if role == "detection":
        return [(name, shaped or (compared and (measured or is_long)))]
    if role == "metric":
        return [(name, shaped or (not before and (measured or is_long)))]
    return [
        (
            name,
            (shaped and bool(_MONITORING.search(sentence))) or (measured and bool(_ALERTING.search(before))),
        )
    ]


def _queried(expr: str) -> list[str]:
    try:
        names = {selector.metric or "" for selector in selectors_in(expr)}
    except Unparseable:
        return []
    return sorted(name for name in names if _METRIC.fullmatch(name) and not _PLACEHOLDER.search(name))
