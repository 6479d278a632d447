"""Find what deletes from an outbox: calls, SQL in code, jobs, partition drops and TTLs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from trueup.collectors.code.front_end import line_of
from trueup.collectors.code.outbox.headings import heading
from trueup.collectors.code.outbox.stores import TABLE, Store, stores_of
from trueup.collectors.code.patterns import any_case
from trueup.collectors.code.program import Program
from trueup.collectors.code.publish.sinks import SinkFinder
from trueup.collectors.code.resolve import Resolver
from trueup.collectors.code.syntax import SourceFile
from trueup.tables.outboxes import SweepKind

_DELETING_CALL = any_case(
    r"\b((?:(?:execute|bulk|batch|hard)_?|find\w{0,8}And)?(?:delete|remove|destroy|purge|prune|truncate)\w*"
    r"|b?[lr]pop|lrem|ltrim|xtrim|xdel|del)\s*[(<]"
)
_NOT_ROWS = any_case("listener|interval|timeout|cron|job|lock|handler|attribute|prefix|suffix")
_DELETE = r"\b(?:delete\s+(?:top\s*\(\w+\)\s+|\w+\s+)?from|truncate(?:\s+table)?)\s+(?:only\s+)?"
_STATEMENTS: list[tuple[SweepKind, re.Pattern[str]]] = [
    ("job", any_case(_DELETE + TABLE)),
    ("job", any_case(r"\bdb\.(\w+)\.(?:deleteMany|remove)\(")),
    ("partition", any_case(rf"alter\s+table\s+{TABLE}\S*\s+(?:drop|detach|truncate)\s+partition")),
    ("partition", any_case(rf"drop\s+table\s+(?:if\s+exists\s+)?{TABLE}_p?(?:%|\$|\{{|'\s*\|\|)")),
    ("ttl", any_case(rf"part_config\s+set\s[^;]{{0,300}}retention[^;]{{0,300}}parent_table\s*=\s*'{TABLE}")),
    ("ttl", any_case(rf"(?:add_retention_policy|drop_chunks)\(\s*'{TABLE}")),
    (
        "ttl",
        any_case(rf"table\s+(?:if not exists\s+)?{TABLE}[^;]{{0,2000}}?(?:ttl_expir|default_time_to_live)"),
    ),
    (
        "ttl",
        any_case(
            r'"aws_dynamodb_table"\s+"(\w+)"(?:(?!\n\}|enabled\s*=\s*false)[\s\S]){0,3000}\bttl\s*\{(?![^}]*false)'
        ),
    ),
]
_DYNAMIC_DELETE = any_case(_DELETE + r"""[\\"`]*(?:[$%{]|["'`]$)""")
_TTL = re.compile(r"[eE]xpire_?[aA]fter|\bexpires\s*:|[tT]imeToLive|SetExpireAfter")
_JOB_FILES = (".sql", ".yaml", ".yml", ".sh", ".tf", ".cron", "crontab")
_JOB_COMMENT = re.compile(r"(?m)^[ \t]*#.*|(?:^|\s)--(?:\s.*|$)|/\*\s(?:(?!/\*)[\s\S])*?\*/")
_MIGRATION = any_case(r"migrat|alembic|flyway|liquibase|changelog|(?:^|/)V\d[\d_.]*__|seed")
_ROLLBACK = any_case(r"[._/-](?:down|undo|rollback|revert)[./]|(?:^|/)U\d[\d_.]*__")
_DOWN_SECTION = any_case(r"--\s*(?:\+goose down|\+migrate down|migrate:down|//@undo)")
_RECURS = any_case(r"cron\.schedule|create\s+(?:or\s+replace\s+)?(?:event|function|procedure|trigger)")
_STARTED_BY_FRAMEWORK = any_case(r"@\w*\.?(?:cron|interval|schedul|task|periodic|process|job)|\boverride\b")
_ENTRY_POINT = any_case(r"main|handler?|run|execute\w*|on[A-Z_]\w+|constructor|__\w+")
_MAPPED = re.compile(
    r"""(?:@@map\(|@Entity\(|@Table\(|\[Table\(|ToTable\(|__tablename__|db_table|tableName)"""
    r"""[\s={:]*(?:name\s*[:=]\s*)?["'](\w+)"""
)
_MODEL = re.compile(r"\b(?:class|model) (\w+)")


@dataclass(frozen=True)
class Sweep:
    # Empty where the table is chosen at run time.
    stores: list[Store]
    kind: SweepKind
    path: str
    line: int
    # None outside source code.
    file: SourceFile | None = None
    # The function that holds it, where nothing is seen to call that.
    uncalled: str | None = None


def job_sweeps(program: Program, finder: SinkFinder) -> Iterator[Sweep]:
    for path in program.paths:
        if not path.endswith(_JOB_FILES) or _ROLLBACK.search(path):
            continue
        text = program.read_text(path)
        if not finder.outbox.search(text):
            continue
        text = _JOB_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), _DOWN_SECTION.split(text)[0])
        for kind, store, at in _statements(text, finder):
            if kind == "ttl" or not _runs_once(path, text[:at]):
                yield Sweep([store], kind, path, text.count("\n", 0, at) + 1)


def code_sweeps(program: Program, finder: SinkFinder, files: list[SourceFile]) -> Iterator[Sweep]:
    for file in files:
        for node, kind, stores in (*_calls(program, finder, file), *_texts(program, finder, file)):
            functions = file.syntax.functions_around(node)
            if not any((one.name or "").lower() in ("down", "downgrade") for one in functions):
                line = line_of(node)
                yield Sweep(stores, kind, file.path, line, file, _uncalled(program, file, node))


def mapped_tables(text: str) -> Iterator[tuple[Store, Store]]:
    """Models with the table that each is mapped to. An annotation precedes its class; the rest follow it."""
    for found in _MAPPED.finditer(text):
        precedes = found[0].startswith(("@Entity", "@Table", "[Table"))
        models = (
            _MODEL.findall(text, found.end())[:1] if precedes else _MODEL.findall(text, 0, found.end())[-1:]
        )
        yield from ((Store(model), Store(found[1], is_table=True)) for model in models)


def _statements(text: str, finder: SinkFinder) -> Iterator[tuple[SweepKind, Store, int]]:
    for kind, pattern in _STATEMENTS:
        for found in pattern.finditer(text):
            if finder.outbox.search(found[1]):
                # JPQL deletes from the entity, and Terraform has its own label for a table.
                is_table = found[1].islower() and "dynamodb" not in found[0]
                yield kind, Store(found[1], is_table), found.start()


def _runs_once(path: str, before: str) -> bool:
    """Whether a statement is a migration's own, and not in the body of a job or routine that it creates."""
    if not _MIGRATION.search(path):
        return False
    in_body = len(re.findall(r"\$\w*\$", before)) % 2 or before.upper().count(
        "BEGIN\n"
    ) > before.upper().count("END;")
    return not _RECURS.search(before if in_body else before.rpartition(";")[2])


def _calls(
    program: Program, finder: SinkFinder, file: SourceFile
) -> Iterator[tuple[SgNode, SweepKind, list[Store]]]:
    if _MIGRATION.search(file.path):
        return
    for name in dict.fromkeys(_DELETING_CALL.findall(file.text)):
        for call in () if _NOT_ROWS.search(name) else file.syntax.calls_named(name):
            callees = program.shared(Resolver).value(call.target).functions
            # A body that knows the outbox is judged where it stands; a generic repository's is not.
            if any(one.body and finder.outbox.search(one.file.text) for one in callees):
                continue
            if stores := stores_of(call, finder):
                yield call.node, "code", stores


def _texts(
    program: Program, finder: SinkFinder, file: SourceFile
) -> Iterator[tuple[SgNode, SweepKind, list[Store]]]:
    if _TTL.search(file.text):
        yield from _ttls(finder, file)
    if not re.search(r"(?i)delete\s|truncate\s|drop[\s_]|detach\s|retention|ttl_", file.text):
        return
    for node in file.syntax.find(file.front.strings):
        parent = node.parent()
        if parent and parent.kind() == "expression_statement":
            continue
        written = node.text()
        is_dynamic = _DYNAMIC_DELETE.search(written)
        text = (is_dynamic and program.shared(Resolver).constant(file.syntax.expression(node))) or written
        for kind, store, at in _statements(text, finder):
            if kind == "ttl" or not _runs_once(file.path, text[:at]):
                yield node, "code" if kind == "job" else kind, [store]
        if is_dynamic and text == written and not _MIGRATION.search(file.path):
            yield node, "code", []


def _ttls(finder: SinkFinder, file: SourceFile) -> Iterator[tuple[SgNode, SweepKind, list[Store]]]:
    """A TTL belongs to the outbox that the statement or class around it names."""
    names = file.syntax.find(file.front.names | {"property_identifier", "field_identifier"})
    for node in (name for name in names if _TTL.match(name.text()) or name.text() == "expires"):
        holders = (above for above in node.ancestors() if re.search("statement|declaration", above.kind()))
        owner, statement = file.syntax.type_around(node), next(holders, node)
        words = [*re.findall(r"\w+", statement.text()), *([owner.name] if owner else [])]
        if stores := [Store(word) for word in dict.fromkeys(words) if finder.outbox.search(word)]:
            yield node, "ttl", stores


def _uncalled(program: Program, file: SourceFile, node: SgNode) -> str | None:
    function = file.syntax.named_function_around(node)
    if (
        not (function and function.name)
        or _ENTRY_POINT.fullmatch(function.name)
        or _MIGRATION.search(file.path)
    ):
        return None
    if len(program.mentioning(function.name)) > 1 or file.text.count(function.name) > 1:
        return None
    return None if _STARTED_BY_FRAMEWORK.search(heading(function)) else function.title
