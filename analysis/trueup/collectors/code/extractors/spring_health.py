"""Rows of `internal.spring_health`: a Spring service's health settings and indicators."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from trueup.collectors.code.program import Program
from trueup.collectors.code.services import Service
from trueup.measures.readiness.dependency_names import known_kind
from trueup.measures.readiness.spring_health import health_key
from trueup.measures.services.spelling import plain
from trueup.parsers.yaml_text import LinedDict, YamlError, load_documents
from trueup.tables.readiness import SpringHealth

_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_SETTINGS = re.compile(r"(?:^|/)(?:application|bootstrap)(?:-([\w-]+))?\.(?:ya?ml|properties)$")
# The indicator that Spring Boot sets up for a dependency. It has none for Kafka itself.
_INDICATORS = {
    "db": r"starter[-.](?:data[-.]?)?(?:jpa|jdbc|jooq)\b|mybatis[-\w]*-starter",
    "r2dbc": r"starter[-.](?:data[-.]?)?r2dbc",
    "redis": r"starter[-.]data[-.]?redis|redisson-spring-boot-starter",
    "mongo": r"starter[-.](?:data[-.]?)?mongodb",
    "rabbit": r"starter[-.](?:bus-)?amqp|stream-(?:binder-)?rabbit",
    "elasticsearch": r"starter[-.](?:data[-.]?)?elasticsearch",
    "cassandra": r"starter[-.](?:data[-.]?)?cassandra",
    "neo4j": r"starter[-.]data[-.]?neo4j",
    "couchbase": r"starter[-.]data[-.]?couchbase",
    "ldap": r"starter[-.]data[-.]?ldap",
    "mail": r"starter[-.]mail",
    "jms": r"starter[-.](?:activemq|artemis)",
    "binders": r"stream-(?:binder-)?kafka",
}
_NOT_SHIPPED = re.compile(
    r"<!--.*?(?:-->|\Z)|<(dependencyManagement|exclusions|build|profiles|modules)>.*?(?:</\1>|\Z)"
    r"|<dependency>(?:(?!</?dependency>).)*<scope>test</scope>|^[ \t]*(?://|test\w+|exclude\b)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_CUSTOM = re.compile(
    r"\bclass\s+(\w+)[^{;]{0,400}?(?:implements|extends|:)[^{;]{0,200}?Health(?:Indicator|Contributor)\b"
    r"|\bHealth(?:Indicator|Contributor)\s+(\w+)\s*\(|\bfun\s+(\w+HealthIndicator)\s*\("
)
_REMOTE = re.compile(r"configserver:|consul:|kubernetes:")


def extract(program: Program) -> Iterator[SpringHealth]:
    builds = {
        path: _NOT_SHIPPED.sub(lambda found: "\n" * found[0].count("\n"), program.read_text(path))
        for path in program.paths
        if posixpath.basename(path) in _BUILD_FILES
    }
    if not any("spring" in text for text in builds.values()):
        return
    paths: dict[Service, list[str]] = defaultdict(list)
    for path in program.paths:
        if path in builds or (_SETTINGS.search(path) and "src/main/resources/" in path):
            paths[program.services.of(path)].append(path)
    for service, own in paths.items():
        if not service.is_library and any(path in builds for path in own):
            yield from _service_rows(program, service, own, builds)


def _service_rows(
    program: Program, service: Service, own: list[str], builds: dict[str, str]
) -> Iterator[SpringHealth]:
    row = partial(SpringHealth, repo=program.repo, service=service.name)
    used = _with_modules(program, [path for path in own if path in builds], builds)
    above = [path for path in builds if f"{service.folder}/".startswith(path[: path.rfind("/") + 1])]
    if not any("spring" in builds[path] for path in used + above):
        return
    yield row(kind="indicator", key="ping", value="ping", path=used[0], line=1)
    for name, pattern in _INDICATORS.items():
        for path in used + above:
            if found := re.search(pattern, builds[path], re.IGNORECASE):
                place: dict[str, Any] = {"path": path, "line": builds[path].count("\n", 0, found.start()) + 1}
                if path in used or path.endswith(".xml"):
                    yield row(
                        kind="indicator", key=name, value="kafka" if name == "binders" else name, **place
                    )
                else:
                    yield row(
                        kind="doubt", key="build", value=f"{path} may add the `{name}` indicator", **place
                    )
                break
    for path in used:
        if re.search(
            r"\blibs\.(?!plugins)|starter-(?:netflix-eureka|consul|vault)|\bid\b.*convention", builds[path]
        ):
            doubt = f"{path} may bring indicators through a catalogue, a plugin or Spring Cloud"
            yield row(kind="doubt", key="build", value=doubt, path=path, line=1)
    yield from _custom_indicators(program, {program.services.of(path) for path in used}, row)
    for path in own:
        if path not in builds:
            yield from _settings(program.read_text(path), path, row)


def _with_modules(program: Program, own: list[str], builds: dict[str, str]) -> list[str]:
    """These build files, and those of the repository's libraries that they use."""
    libraries = {
        posixpath.basename(posixpath.dirname(path)): path
        for path in builds
        if "/" in path and program.services.of(path).is_library
    }
    used = list(own)
    for path in used:
        for name in re.findall(r"(?:<artifactId>|project\([\"'](?:[\w:-]*:)?)([\w.-]+)", builds[path]):
            if name in libraries and libraries[name] not in used:
                used.append(libraries[name])
    return used


def _custom_indicators(
    program: Program, scope: set[Service], row: "partial[SpringHealth]"
) -> Iterator[SpringHealth]:
    files = program.holding("healthindicator") | program.holding("healthcontributor")
    for file in sorted((file for file in files if file.service in scope), key=lambda file: file.path):
        for found in _CUSTOM.finditer(file.text):
            declared = found[1] or found[2] or found[3]
            bean = re.search(r'@(?:Component|Service)\(\s*"(\w+)"', file.text) if found[1] else None
            name = re.sub(r"Health(?:Indicator|Contributor)$", "", bean[1] if bean else declared)
            imports = " ".join(re.findall(r"^import .*", file.text, re.MULTILINE))
            value = known_kind(f"{name} {declared}") or known_kind(imports) or ""
            if not re.search(r"\.down\(|\.outOfService\(|DOWN|OUT_OF_SERVICE|\.status\(", file.text):
                # An exception that leaves the abstract indicator counts as down.
                caught = re.search(r"\bcatch\b", file.text) and "throw " not in file.text
                value = "caught" if caught else value if "Abstract" in file.text else ""
            line = file.text.count("\n", 0, found.start()) + 1
            yield row(kind="custom", key=name[:1].lower() + name[1:], value=value, path=file.path, line=line)


def _settings(text: str, path: str, row: "partial[SpringHealth]") -> Iterator[SpringHealth]:
    try:
        # Maven fills in `@name@`, which is not YAML until then.
        documents = (
            list(_properties(text))
            if path.endswith(".properties")
            else [
                list(_flat(one)) for one in load_documents(re.sub(r"@[\w.-]+@", "${built}", text), lines=True)
            ]
        )
    except YamlError as error:
        yield row(kind="doubt", key="settings", value=f"{path} is not YAML ({error})", path=path, line=1)
        return
    named = _SETTINGS.search(path)
    for entries in documents:
        profile = named[1] if named else None
        merged: dict[str, tuple[str, int]] = {}
        for name, value, line in entries:
            if plain(name) in ("springconfigactivateonprofile", "springprofiles"):
                profile = value
            elif plain(name).startswith("springconfigimport") and _REMOTE.search(value):
                doubt = "it imports Spring settings from a config server"
                yield row(kind="doubt", key="settings", value=doubt, path=path, line=line)
            elif key := health_key(name):
                continues = name.endswith("]") and key in merged
                merged[key] = (f"{merged[key][0]},{value}", merged[key][1]) if continues else (value, line)
        for key, (value, line) in merged.items():
            yield row(kind="setting", profile=profile, key=key, value=value, path=path, line=line)


def _flat(value: Any, name: str = "", line: int = 1) -> Iterator[tuple[str, str, int]]:
    if isinstance(value, LinedDict):
        for key, inner in value.items():
            yield from _flat(inner, f"{name}.{key}", value.key_lines[key])
    elif isinstance(value, list):
        yield name, ",".join(str(one) for one in value if not isinstance(one, dict | list)), line
    elif value is not None:
        yield name, str(value), line


def _properties(text: str) -> Iterator[list[tuple[str, str, int]]]:
    entries: list[tuple[str, str, int]] = []
    begun: list[str] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line in ("#---", "!---"):
            yield entries
            entries = []
        elif begun or not line.startswith(("#", "!")):
            begun.append(line.removesuffix("\\"))
            if not line.endswith("\\"):
                if found := re.fullmatch(r"([^\s=:]+)\s*[=:\s]\s*(.*)", "".join(begun)):
                    entries.append((found[1], found[2], number + 1 - len(begun)))
                begun = []
    yield entries
