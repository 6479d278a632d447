"""Pick a context from kubeconfig files as kubectl does, without ever writing to them.

The `kubernetes` client takes the last file's current context where kubectl takes the first's, which would
read the wrong cluster; so the files are merged here and the client is handed one context.
"""

import os
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.cluster.rows.status import text
from trueup.errors import SourceError
from trueup.parsers.yaml_text import YamlError, load_documents

MAX_BYTES = 32 * 2**20
_PATH_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_MEND = "Check it with `kubectl config view`, or name another file with --kubeconfig."


@dataclass(frozen=True)
class Context:
    name: str
    namespace: str | None
    cluster: dict[str, Any] = field(repr=False)
    user: dict[str, Any] = field(repr=False)


def kubeconfig_files(named: Path | None) -> list[Path]:
    if named:
        return [named.expanduser()]
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = (Path(entry).expanduser() for entry in listed.split(os.pathsep) if entry)
    return [path for path in paths if path.exists()]


class Kubeconfig:
    """The merged files. The first to give a value wins."""

    def __init__(self, files: list[Path]) -> None:
        self.current_context: str | None = None
        self._where = ", ".join(map(str, files)) or "$KUBECONFIG or ~/.kube/config"
        self._entries: dict[str, dict[str, dict[str, Any]]] = {"context": {}, "cluster": {}, "user": {}}
        for path in files:
            document = _load(path)
            self.current_context = self.current_context or text(document.get("current-context"))
            for section, entries in self._entries.items():
                for entry in mappings(document.get(f"{section}s")):
                    if isinstance(body := entry.get(section), dict):
                        entries.setdefault(str(entry.get("name")), _anchored(body, path.absolute().parent))

    def cluster_names(self) -> dict[str, str]:
        """Each context's name, with the name of its cluster."""
        return {name: str(body.get("cluster")) for name, body in self._entries["context"].items()}

    def context(self, name: str | None) -> Context:
        contexts, name = self._entries["context"], name or self.current_context
        if not contexts:
            raise SourceError(
                f"no context is defined in {self._where}",
                "Name a kubeconfig with --kubeconfig, or read saved `kubectl` output with --dump.",
            )
        if name is None or name not in contexts:
            problem = f"there is no context named {name}" if name else "no current context is set"
            choices = ", ".join(get_close_matches(name or "", contexts, n=8, cutoff=0))
            raise SourceError(f"{problem} in {self._where}", f"Name one with --context, such as: {choices}.")
        chosen = contexts[name]
        cluster = self._entries["cluster"].get(str(chosen.get("cluster")), {})
        if not text(cluster.get("server")):
            raise SourceError(f"context {name} in {self._where} leads to no server", _MEND)
        user = self._entries["user"].get(str(chosen.get("user")), {})
        return Context(name, text(chosen.get("namespace")), cluster, user)


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise SourceError(f"the kubeconfig {path} is over {MAX_BYTES >> 20} MB", _MEND)
        document = next(load_documents(data), None) or {}
    except OSError as error:
        raise SourceError(f"cannot read the kubeconfig {path}: {error.strerror}", _MEND) from None
    except YamlError as error:
        # libyaml places the end of a file on a line after the last.
        line = f" at line {min(error.line, len(data.splitlines()))}" if error.line else ""
        raise SourceError(f"the kubeconfig {path} is not valid YAML{line} ({error.reason})", _MEND) from None
    if not isinstance(document, dict):
        raise SourceError(f"{path} is not a kubeconfig", _MEND)
    return document


def _anchored(body: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in a kubeconfig are relative to the file that holds them."""
    anchored = body | {name: str(folder / str(body[name])) for name in _PATH_FIELDS if body.get(name)}
    if "/" in (command := str(dig(body, "exec", "command"))):
        anchored["exec"] = body["exec"] | {"command": str(folder / command)}
    return anchored
