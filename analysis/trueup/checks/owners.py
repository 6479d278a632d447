"""Give each result its service and its team."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from trueup.parsers.codeowners import CodeOwners, PathPattern
from trueup.store.database import Database, Record
from trueup.tables.owners import CodeOwner
from trueup.tables.results import Result

_TEAM_LABELS = ("team", "owner", "squad", "owning-team", "owner-team")
_SERVICE_LABELS = ("service", "app", "job")
_SERVICE_MATCHER = re.compile(r'\b(?:service|app|job)\s*=\s*"([^"]+)"')
_PLATFORM_NAMES = (
    re.compile(r"(?i)platform"),
    re.compile(r"(?i)(?:team[-_])?(?:platform|infra(?:structure)?|sre|devops|ops)(?:[-_](?:team|eng\w*))?"),
)
_OBJECT = re.compile(r"(?:([a-z0-9-]+)/)?([A-Z][A-Za-z]+)/([a-z0-9.-]+)")
_WORKLOAD_FILES = """
    SELECT repo, path, name FROM workloads WHERE path IS NOT NULL
    UNION SELECT repo, path, workload FROM probe_settings WHERE path IS NOT NULL
"""


def assign_owners(db: Database, results: list[Result]) -> str | None:
    """Return the platform's team, if there is one."""
    if not results:
        return None
    owners = _Owners(db)
    for result in results:
        owners.assign(result)
    return owners.platform_team


def subfolders(db: Database) -> dict[str, str]:
    """By repository, the way from its git root to the folder that was scanned."""
    return {row["repo"]: row["prefix"] for row in db.rows("SELECT repo, prefix FROM internal.subfolders")}


def _only(names: Iterable[str | None]) -> str | None:
    """Where the candidates disagree there is no answer: a wrong owner is worse than none."""
    distinct = set(names) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def _is_shared(result: Result) -> bool:
    """An environment is declared in many teams' files, and the one that it points at is a mere example."""
    return result.check_id.startswith("environments/")


def _grouped(rows: Iterable[Record], *columns: str) -> dict[tuple[object, ...], list[Record]]:
    groups: dict[tuple[object, ...], list[Record]] = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return groups


def _labelled_team(rows: list[Record], env: str | None) -> str | None:
    def team(labels: dict[str, str]) -> str | None:
        plain = {key.rpartition("/")[2].lower(): value for key, value in labels.items() if "{{" not in value}
        return next((plain[key] for key in _TEAM_LABELS if plain.get(key)), None)

    here = [row for row in rows if row["env"] == env]
    return _only(team(row["labels"] or {}) for row in here) or _only(team(r["labels"] or {}) for r in rows)


class _Owners:
    def __init__(self, db: Database) -> None:
        self._db, self._teams = db, db.config.team
        services = db.rows("SELECT service, repo, path, code_service, workloads FROM services")
        self._names = {row["service"] for row in services}
        self._by_name = _grouped(services, "service")
        self._known_homes: dict[str, list[list[tuple[str | None, str]]]] = {}
        self._by_code = _grouped(services, "repo", "code_service")
        self._by_folder = _grouped(services, "repo", "path")
        self._workloads = _grouped(
            db.rows("SELECT env, namespace, kind, name, labels, repo, path FROM workloads"), "name"
        )
        self._served: dict[str, set[tuple[str | None, str]]] = defaultdict(set)
        self._workloads_of: dict[str, dict[str, list[Record]]] = defaultdict(dict)
        for row in services:
            for workload in row["workloads"]:
                *place, kind, name = workload.split("/")
                namespace = place[0] if place else None
                self._served[name].add((namespace, row["service"]))
                self._workloads_of[row["service"]][workload] = self._workloads_named(namespace, kind, name)
        self._by_file = _grouped(db.rows(_WORKLOAD_FILES), "repo", "path")
        rules = db.rows("SELECT env, name, expr, labels, repo, path, line FROM rules")
        self._rules_at, self._rules_named = _grouped(rules, "repo", "path", "line"), _grouped(rules, "name")
        self._prefixes = subfolders(db)
        listed = _grouped(db.rows("SELECT * EXCLUDE (source, snapshot) FROM code_owners"), "repo")
        self._files = {repo: CodeOwners(CodeOwner(**row) for row in rows) for (repo,), rows in listed.items()}
        self._paths = [(name, PathPattern(path)) for name, team in self._teams.items() for path in team.paths]
        self._aliases = {
            alias.rpartition("/")[2].removeprefix("@").casefold(): name
            for name, team in self._teams.items()
            for alias in (name, *team.aliases)
        }

    @cached_property
    def _constants(self) -> dict[tuple[object, ...], list[Record]]:
        return _grouped(self._db.rows("FROM justifications WHERE owner IS NOT NULL"), "repo", "path", "line")

    def assign(self, result: Result) -> None:
        named = _OBJECT.match(result.subject)
        namespace, kind, name = named.groups() if named else (result.details.get("namespace"), None, None)
        rules = self._rules(result)
        result.service = next(filter(None, self._services(result, namespace, kind, name, rules)), None)
        workloads = self._workloads_named(namespace, kind, name)
        team = result.team or next(filter(None, self._candidates(result, namespace, workloads, rules)), None)
        result.team = team and self._named(team)

    def _named(self, team: str) -> str:
        team = team.rpartition("/")[2].removeprefix("@") if team.startswith("@") else team
        return self._aliases.get(team.casefold(), team)

    @cached_property
    def platform_team(self) -> str | None:
        if configured := self._db.config.platform_team:
            return self._named(configured)
        owners = self._db.rows("SELECT DISTINCT unnest(owners) AS owner FROM code_owners")
        labelled = (_labelled_team([row], None) for rows in self._workloads.values() for row in rows)
        known = {*self._teams, *(row["owner"] for row in owners), *filter(None, labelled)}
        names = {self._named(one) for one in known}
        fitting = ([name for name in names if pattern.fullmatch(name)] for pattern in _PLATFORM_NAMES)
        return next(filter(None, map(_only, fitting)), None)

    def _workloads_named(self, namespace: str | None, kind: str | None, name: str | None) -> list[Record]:
        return [
            row
            for row in self._workloads.get((name,), [])
            if row["kind"] == kind and (not namespace or row["namespace"] in (None, namespace))
        ]

    def _rules(self, result: Result) -> list[Record]:
        if not result.check_id.startswith("alerts/"):
            return []
        placed = result.path and self._rules_at.get((result.repo, result.path, result.line))
        parts = re.split(r"[/~ {\[]", result.subject)
        return placed or [rule for part in parts for rule in self._rules_named.get((part,), [])]

    def _services(
        self, result: Result, namespace: str | None, kind: str | None, name: str | None, rules: list[Record]
    ) -> Iterator[str | None]:
        if result.service:
            yield _only(row["service"] for row in self._by_code.get((result.repo, result.service), []))
            yield result.service
        if name:
            served = self._served.get(name, set())
            yield _only(service for place, service in served if place == namespace)
            if kind == "Application" or not namespace:
                yield _only(service for _, service in served)
            yield _only(service for place, service in served if place is None)
            if kind == "Application":
                yield _only(
                    self._names & {name.removesuffix(f"-{result.env}").removeprefix(f"{result.env}-")}
                )
        labels = ((rule["labels"] or {}).get(label) for rule in rules for label in _SERVICE_LABELS)
        yield _only(self._names.intersection(labels))
        selected = {found for rule in rules for found in _SERVICE_MATCHER.findall(rule["expr"])}
        yield _only(selected) if selected <= self._names else None
        if result.path and not name:
            declared = self._by_file.get((result.repo, result.path), [])
            yield _only(service for row in declared for _, service in self._served.get(row["name"], ()))
        if result.check_id.startswith(("delivery/", "metrics/no-target")):
            # A consumer group, a stream, a queue or a job is often named after its service.
            yield from (
                word for word in reversed(re.split(r"[/: ]", result.subject)[1:]) if word in self._names
            )
        parts = result.path.split("/") if result.path and not _is_shared(result) else []
        for depth in range(len(parts), 0, -1):
            inside = self._by_folder.get((result.repo, "/".join(parts[:depth])), [])
            yield _only(row["service"] for row in inside)

    def _candidates(
        self, result: Result, namespace: str | None, workloads: list[Record], rules: list[Record]
    ) -> Iterator[str | None]:
        """Its service's team, else its file's. For each: config, then labels, then CODEOWNERS."""
        if result.check_id.startswith("constants/"):
            stated = self._constants.get((result.repo, result.path, result.line), [])
            yield _only(row["owner"] for row in stated)
        service = result.service or ""
        if settings := self._db.config.service.get(service):
            yield settings.owner
        its_workloads = [row for rows in self._workloads_of.get(service, {}).values() for row in rows]
        namespace = namespace or _only(row["namespace"] for row in its_workloads)
        for value, key in ((service, "services"), (namespace, "namespaces")):
            for name, team in self._teams.items():
                if value and any(fnmatchcase(value, glob) for glob in getattr(team, key)):
                    yield name
        own = [(result.repo, result.path)] if result.path and not _is_shared(result) else []
        # An alert is its author's, whichever service it watches.
        homes = [] if rules else self._homes(service)
        yield from (_only(self._by_paths(path) for _, path in files) for files in homes or [own])
        for labelled in (rules, workloads, its_workloads):
            yield _labelled_team(labelled, result.env)
        yield from (_only(self._by_code_owners(*file) for file in files) for files in homes)
        yield _only(self._by_paths(path) for _, path in own)
        yield _only(self._by_code_owners(*file) for file in own)
        if not (service or own or workloads):
            yield self.platform_team

    def _homes(self, service: str) -> list[list[tuple[str | None, str]]]:
        """The folder of its code, then the files that declare its workloads."""
        if service not in self._known_homes:
            code = {
                (row["repo"], f"{row['path']}/x") for row in self._by_name.get((service,), []) if row["path"]
            }
            workloads = (row for rows in self._workloads_of.get(service, {}).values() for row in rows)
            declared = {(row["repo"], row["path"]) for row in workloads if row["path"]}
            # A chart or a base that several services use says nothing of any one of them.
            declared = {
                file for file in declared if len({row["name"] for row in self._by_file.get(file, [])}) <= 1
            }
            self._known_homes[service] = [list(files) for files in (code, declared) if files]
        return self._known_homes[service]

    def _by_paths(self, path: str) -> str | None:
        return next((name for name, pattern in self._paths if pattern.matches(path.split("/"))), None)

    def _by_code_owners(self, repo: str | None, path: str) -> str | None:
        file = self._files.get(repo)
        return file.team(self._prefixes.get(repo or "", "") + path.removeprefix("./")) if file else None
