"""What a probe reaches. Of a command, only the program, the host and a path of the pod itself are kept."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from trueup.measures.readiness.spring_health import UNSEEN, health_key

_HOST_FLAGS = {
    **dict.fromkeys(
        ("pg_isready", "psql", "mysql", "mysqladmin", "mariadb", "mariadb-admin", "mongo", "mongosh"),
        ("-h", "--host"),
    ),
    **dict.fromkeys(("redis-cli", "valkey-cli"), ("-h",)),
}
_HOST_VARIABLES = {"pg_isready": "PGHOST", "psql": "PGHOST", "mysql": "MYSQL_HOST"}
_INERT = {"cat", "test", "[", "true", "false", "exit", "echo", "grep", "ls", "stat", "pgrep", "pidof", "set"}
_OWN_SUFFIX = re.compile(r"(?:-\d+|-headless|-hl|-svc|-service)?")
_OWN_HOST = re.compile(r"|localhost|127\.[\d.]+|0\.0\.0\.0|::1?|/.*")
_ADDRESS = re.compile(r"[\d.]+|.*:.*")
_VARIABLE = re.compile(r"\$[({]?(\w+)[)}]?")
_FLAG = re.compile(r"(?:^|\s)(?:-D|--)([\w.-]+)=(\S+)")
_UNSEEN_WORD = "unseen.invalid"
_MAX_COMMAND = 20_000


@dataclass
class Reach:
    http_path: str | None = None
    hosts: dict[str, str] = field(default_factory=dict)
    doubt: str | None = None


@dataclass(frozen=True)
class Network:
    """Where the pod itself answers. A template has no address yet."""

    addresses: tuple[str, ...] = ()
    is_the_nodes: bool = False


def probe_target(
    container: dict[str, Any], probe: dict[str, Any], workload: str, network: Network | None = None
) -> dict[str, Any]:
    """The columns of `ProbeTarget` that describe one probe."""
    listed = container.get("env")
    entries = [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
    values = {str(one.get("name")): _value(one) for one in entries}
    reader = _Reader(
        {"HOSTNAME": "localhost", "hostname": "localhost"} | values, workload, network or Network()
    )
    reader.read(probe)
    return vars(reader.reach) | {
        "overrides": _overrides(container, values),
        "variables": [*values, *(["*"] if container.get("envFrom") else [])],
    }


def _value(entry: dict[str, Any]) -> str:
    if not (origin := entry.get("valueFrom")):
        return str(entry.get("value", ""))
    return "localhost" if re.search(r"status\.podIP|metadata\.name'", str(origin)) else UNSEEN


def _overrides(container: dict[str, Any], values: dict[str, str]) -> dict[str, str]:
    words = [value for name, value in values.items() if re.search(r"JAVA.*OPT|JVM", name)]
    for part in ("command", "args"):
        words += map(str, container[part]) if isinstance(container.get(part), list) else []
    pairs = [*values.items(), *_FLAG.findall(" ".join(words))]
    keyed = ((health_key(name), value) for name, value in pairs)
    found = {key: UNSEEN if "$" in value else value for key, value in keyed if key}
    if re.search(r"management|profiles|^\?$", values.get("SPRING_APPLICATION_JSON", "")):
        found["springapplicationjson"] = UNSEEN
    return found


class _Reader:
    def __init__(self, values: dict[str, str], workload: str, network: Network) -> None:
        self.values, self.workload, self.network, self.reach = values, workload, network, Reach()

    def read(self, probe: dict[str, Any]) -> None:
        if isinstance(http := probe.get("httpGet"), dict):
            self._ask("httpGet", str(http.get("host") or ""), str(http.get("path") or "/"))
        elif isinstance(tcp := probe.get("tcpSocket"), dict):
            self._ask("tcpSocket", str(tcp.get("host") or ""))
        elif isinstance(run := probe.get("exec"), dict) and isinstance(run.get("command"), list):
            self._command([str(word) for word in run["command"]])
        else:
            self.reach.doubt = "a gRPC health service is not read"

    def _command(self, words: list[str], in_shell: bool = False) -> None:
        assigned = {}
        while words and re.fullmatch(r"\w+=.*|exec|env|timeout|\d+s?", words[0]):
            name, _, assigned[name] = words[0].partition("=")
            words = words[1:]
        if not words:
            return
        program = posixpath.basename(words[0])
        arguments = [_VARIABLE.sub(self._expanded, word) for word in words[1:]]
        if (
            program in ("sh", "bash", "ash")
            and not in_shell
            and re.fullmatch(r"-\w*c\w*", "".join(words[-2:-1]))
        ):
            self._script(words[-1])
        elif program in _HOST_FLAGS:
            default = (self.values | assigned).get(_HOST_VARIABLES.get(program, ""), "")
            if not self._urls(program, arguments):
                self._ask(program, next(_flagged(arguments, _HOST_FLAGS[program]), default))
        elif program in ("curl", "wget"):
            bare = [word for word in arguments if re.match(r"(?:localhost|127\.0\.0\.1)[:/]", word)]
            if not self._urls(program, arguments + [f"http://{word}" for word in bare]):
                self.reach.doubt = f"the address that {program} asks is not in the manifest"
        elif program == "nc" and len(arguments) > 1 and arguments[-1].isdigit():
            self._ask(program, arguments[-2])
        elif program not in _INERT:
            self.reach.doubt = "it runs a program or script that was not read"

    def _script(self, script: str) -> None:
        script = _VARIABLE.sub(lambda found: f"${{{found[1]}}}" if found[0][-1] == ")" else found[0], script)
        if len(script) > _MAX_COMMAND or re.search(
            r"\$\(|`|\b(?:if|while|for|case)\s|\|\|(?!\s*exit [1-9])", script
        ):
            self.reach.doubt = "its script has branches that were not followed"
            return
        lexer = shlex.shlex(script.replace("\\\n", " ").strip().replace("\n", " ; "), None, True, ";&|")
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            tokens = list(lexer)
        except ValueError:
            self.reach.doubt = "its script has an open quote"
            return
        words: list[str] = []
        for token in [*tokens, "&&"]:
            if token not in (";", "&&", "||", "|"):
                words.append(token)
                continue
            self._command(words, in_shell=True)
            words = []
        if self.reach.hosts and ";" in tokens[:-1] and "set -e" not in script:
            self.reach = Reach(doubt="its script asks another host, and may ignore the answer")

    def _expanded(self, found: re.Match[str]) -> str:
        value = self.values.get(found[1], UNSEEN)
        return _UNSEEN_WORD if value == UNSEEN else value

    def _urls(self, program: str, arguments: list[str]) -> bool:
        # The value of a header or of posted data may be an address too.
        pairs = zip(["", *arguments], arguments, strict=False)
        skipped = ("-H", "--header", "-e", "--data", "-a", "-u" if program == "curl" else "--password")
        urls = [word for flag, word in pairs if re.match(r"[a-z+]+://", word) and flag not in skipped]
        for url in urls:
            try:
                parts = urlsplit(url)
                host = UNSEEN if "@" in parts.path + parts.query + parts.fragment else parts.hostname or ""
                self._ask(program, host, parts.path if parts.scheme.startswith("http") else None)
            except ValueError:
                self._ask(program, UNSEEN)
        return bool(urls)

    def _ask(self, program: str, host: str, path: str | None = None) -> None:
        label = host.partition(".")[0]
        is_own = label.startswith(self.workload) and _OWN_SUFFIX.fullmatch(label, len(self.workload))
        if is_own or label == "localhost" or _OWN_HOST.fullmatch(host) or host in self.network.addresses:
            if path is not None:
                self.reach.http_path = "/" + path.partition("?")[0].lstrip("/")
        elif _UNSEEN_WORD in host or not re.fullmatch(r"[\w.:-]{1,253}", host):
            self.reach.doubt = f"the host that {program} asks is in a variable whose value was not read"
        elif self.network.is_the_nodes and not self.network.addresses and _ADDRESS.fullmatch(host):
            self.reach.doubt = f"on its node's network, the address that {program} asks may be its own"
        else:
            self.reach.hosts[host] = program


def _flagged(arguments: list[str], flags: tuple[str, ...]) -> Iterator[str]:
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if word in flags:
            yield following
        elif found := re.fullmatch(r"(?:--host=|-h)(.+)", word):
            yield found[1]
