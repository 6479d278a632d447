"""Turn each helmfile's releases into roots, once for each environment."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.helm.values import merge
from trueup.collectors.repo.helmfile.state import NOTHING, State
from trueup.collectors.repo.helmfile.templates import fill
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Release, Root, refuse
from trueup.tables.drift import SET_AT_DEPLOY

_HELMFILE = re.compile(r"(?:^|/)helmfile(?:\.d/[^/]+)?\.ya?ml(?:\.gotmpl)?$")
_CHANGES_OUTPUT = (
    "strategicMergePatches",
    "jsonPatches",
    "transformers",
    "postRenderer",
    "dependencies",
    "forceNamespace",
)
_PATH_WITH_VARIABLE = re.compile(
    r'(?m)^ *- +"?([\w./-]*)\{\{[ -]*(?:env|requiredEnv) +"(\w+)"[^}\n]*\}\}([\w./-]*\.(?:ya?ml|gotmpl))'
)
_DEFAULT = "default"
_MAX_DEPTH = 10


def helmfile_roots(renderers: Renderers) -> Iterator[Root]:
    """A helmfile that another includes is read only through that one."""
    found, included = {}, set[str]()
    for path in filter(_HELMFILE.search, renderers.checkout.paths):
        reader = _Helmfile(renderers, path)
        found[path] = list(reader.roots())
        included |= reader.included - {path}
    return (root for path, roots in found.items() if path not in included for root in roots)


class _Helmfile:
    def __init__(self, renderers: Renderers, path: str) -> None:
        self._renderers, self._path = renderers, path
        self._target = f"helmfile {path}"
        self._variable: str | None = None
        self.included: set[str] = set()

    def roots(self) -> Iterator[Root]:
        layout = self._renderers.layout
        for environment in self._environments(self._path, 0) or self._named_by_variable() or [_DEFAULT]:
            env = (
                layout.env_of(posixpath.dirname(self._path))
                if environment == _DEFAULT
                else layout.named(environment)
            )
            yield from self._roots(self._path, environment, env, NOTHING, 0)

    def _named_by_variable(self) -> list[str]:
        """As in `values/{{ requiredEnv "ENV" }}/api.yaml`: one for each file that fits."""
        checkout, found = self._renderers.checkout, list[str]()
        for before, name, after in _PATH_WITH_VARIABLE.findall("\n".join(checkout.lines(self._path))):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(self._path), f"{before}\0{after}"))
            shape = re.compile("([^/]+)".join(map(re.escape, path.split("\0"))))
            names = [match[1] for match in map(shape.fullmatch, checkout.paths) if match]
            if names and self._variable in (None, name):
                self._variable, found = name, found + names
        return sorted(set(found))

    def _environments(self, path: str, depth: int) -> list[str]:
        """Read from the text, since a template may need an environment before it gives any."""
        checkout, names = self._renderers.checkout, []
        text = "\n".join(checkout.lines(path)) + "\n"
        for block in re.findall(r"(?m)^environments:.*\n((?:[ \t#{].*\n|\n)*)", text):
            keys = re.findall(r"""(?m)^( +)["']?([\w.-]+)["']?:""", block)
            names += [name for indent, name in keys if indent == keys[0][0]]
        if not names and "environments:" in text:
            with suppress(Unreadable):
                names += State(checkout, path, _DEFAULT).document["environments"].fields()
        for block in (
            re.findall(r"(?m)^(?:bases|helmfiles):.*\n(?:[ \t#-].*\n|\n)*", text) if depth < 3 else ()
        ):
            for file in re.findall(r"(?<![\w./*-])[\w./*-]+\.(?:ya?ml|gotmpl)\b", block):
                pattern = re.escape(
                    posixpath.normpath(posixpath.join(posixpath.dirname(path), file))
                ).replace(r"\*", "[^/]*")
                for inner in (one for one in checkout.paths if re.fullmatch(pattern, one)):
                    names += self._environments(inner, depth + 1)
        return [name for name in dict.fromkeys(names) if name != _DEFAULT]

    def _roots(
        self, path: str, environment: str, env: str | None, overrides: Placed, depth: int
    ) -> Iterator[Root]:
        try:
            if depth > _MAX_DEPTH:
                raise Unreadable(f"not rendered: helmfiles include each other over {_MAX_DEPTH} deep")
            state = State(self._renderers.checkout, path, environment, overrides, self._variable)
            for entry in state.document["helmfiles"].items():
                given = reduce(merge, state.layers(entry["values"], state.context()), NOTHING)
                if not (files := state.files(entry["path"].value or entry.value)):
                    raise Unreadable(
                        f"not rendered: {path} includes a helmfile that is not in the repository", gap=False
                    )
                for file in (file for file in files if file != path):
                    self.included.add(file)
                    yield from self._roots(file, environment, env, given, depth + 1)
        except Unreadable as error:
            yield self._refused(path, env, error)
            return
        for entry in state.document["releases"].items():
            try:
                yield from self._release(state, _resolved(state, entry), env)
            except Unreadable as error:
                yield self._refused(path, env, error)

    def _refused(self, path: str, env: str | None, error: Unreadable) -> Root:
        """The charts that it names are deployed by it, so their bare defaults must not stand in."""
        checkout = self._renderers.checkout
        named = re.findall(r"""(?m)^[ -]*chart: *["']?([\w./-]+)""", "\n".join(checkout.lines(path)))
        charts = frozenset(checkout.resolve(posixpath.dirname(path), one) for one in named)
        return Root(
            path=path,
            env=env,
            renderer="helm",
            render=partial(refuse, error),
            target=self._target,
            inputs=charts,
        )

    def _release(self, state: State, entry: Placed, env: str | None) -> Iterator[Root]:
        switches = [entry["installed"].value, entry["installedTemplate"].value]
        if condition := entry["condition"].value:
            switches.append(dig(state.values.bare(), *str(condition).split(".")) or False)
        if any(spelled(one).strip() == "false" for one in switches):
            return
        namespace = _known(entry["namespace"]) or _known(state.document["namespace"])
        context = state.context(Release=_about(entry))
        may_lack = (entry["missingFileHandler"].value or state.document["missingFileHandler"].value) not in (
            None,
            "Error",
        )
        known = len(state.doubts)
        keys = ("valuesTemplate", "values", "secrets")
        layers = tuple(
            layer for key in keys for layer in state.layers(entry[key], context, may_lack=may_lack)
        )
        doubts, state.doubts = state.doubts, state.doubts[:known]
        doubts += [f"the {key} of its release" for key in _CHANGES_OUTPUT if entry[key].value]
        doubts += [
            "a helmfile hook"
            for hook in entry["hooks"].items()
            if "prepare" in spelled(hook["events"].bare())
        ]
        doubts += ["whether a variable installs it"] if SET_AT_DEPLOY in switches else []
        release = Release(
            name=_known(entry["name"]),
            namespace=namespace,
            values=layers,
            parameters=_parameters(entry["setTemplate"]) + _parameters(entry["set"]),
            string_parameters=_parameters(entry["setString"]),
            is_known=True,
            doubt=next(iter(doubts), None),
        )
        renderers, chart = self._renderers, spelled(entry["chart"].value)
        folder = posixpath.normpath(posixpath.join(posixpath.dirname(state.path), chart))
        if f"{folder}/Chart.yaml".removeprefix("./") in state.checkout.listed:
            yield renderers.chart(folder, release, env=env, target=self._target)
        elif any(path.startswith(f"{folder}/") for path in state.checkout.paths):
            yield renderers.folder(folder, env=env, target=self._target, namespace=namespace)
        else:
            urls = (
                one["url"].value
                for one in state.document["repositories"].items()
                if chart.startswith(f"{one['name'].value}/")
            )
            url, version = f"{next(urls, '')}/{chart}", _known(entry["version"])
            yield renderers.remote_chart(
                chart, version, url, release, env=env, target=self._target, path=state.path
            )


def _resolved(state: State, entry: Placed) -> Placed:
    """With the templates that it inherits, and with its own, such as `{{ .Release.Name }}`, filled in."""
    for parent in entry["inherit"].items():
        template = state.document["templates"][str(parent["template"].value)]
        kept = {
            key: node for key, node in template.fields().items() if key not in (parent["except"].bare() or ())
        }
        joined = {
            key: replace(node, value=node.items() + entry[key].items())
            for key, node in kept.items()
            if node.items()
        }
        entry = replace(entry, value=kept | entry.fields() | joined)

    def filled(node: Placed) -> Placed:
        if isinstance(node.value, dict):
            return replace(node, value={key: filled(child) for key, child in node.fields().items()})
        if isinstance(node.value, list):
            return replace(node, value=list(map(filled, node.items())))
        if not (isinstance(node.value, str) and "{{" in node.value):
            return node
        text = fill(
            state.checkout,
            f"text: |-\n  {' '.join(node.value.split())}",
            node.place,
            state.context(Release=_about(entry)),
            state.values,
        )
        return replace(node, value=text["text"].value)

    # Inline values are the chart's to fill in, and a hook is never run.
    files = [one if isinstance(one.value, dict) else filled(one) for one in entry["values"].items()]
    own = {
        key: node if key in ("values", "hooks", "set") else filled(node)
        for key, node in entry.fields().items()
    }
    return replace(entry, value=own | {"values": replace(entry["values"], value=files)})


def _about(entry: Placed) -> dict[str, Any]:
    texts = {key.title(): spelled(entry[key].value) for key in ("name", "namespace", "chart")}
    return texts | {"Labels": entry["labels"].bare() or {}}


def _known(node: Placed) -> str | None:
    return None if SET_AT_DEPLOY in (text := spelled(node.value)) else text or None


def _parameters(entries: Placed) -> tuple[tuple[str, Placed], ...]:
    def value(one: Placed) -> Placed:
        if listed := one["values"].items():
            return replace(one["values"], value="{" + ",".join(spelled(item.value) for item in listed) + "}")
        return replace(one["file"], value=SET_AT_DEPLOY) if one["file"].value else one["value"]

    return tuple((spelled(one["name"].value), value(one)) for one in entries.items() if one["name"].value)
