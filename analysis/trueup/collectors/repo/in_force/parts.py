"""The literal figures in a chart's values or a custom resource, grouped by the part that they tune."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.cluster.rows.settings.found import Found, Setting, in_settings, setting_of
from trueup.collectors.cluster.rows.settings.platform import Owner
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.roots import below
from trueup.config.kinds import Catalogue
from trueup.measures.constants.options import fixed_sleep, options_in, program_in, settings_in
from trueup.measures.constants.spellings import amount, kinds_of_key, kinds_of_path
from trueup.measures.constants.tuning import is_tuning

# Keys that hold settings of the part above them. Any other mapping is a part of its own.
_HOLDER = re.compile(
    r"(?i)\w*(?:env|envs|envvars|environment|conf|config|configuration|configs|args|flags|opts|options|probe"
    r"|disruptionbudget)|command|jvm|java|parameters|settings|properties|autoscaling|hpa|pdb|resources|lifecycle"
    r"|lifecyclehooks|horizontalpodautoscaler|persistence|persistentvolume|storage|storagespec|pvc|ingress"
    r"|volumeclaimtemplates?|prestop"
)
# Keys that may stand for the main part, as a chart's `primary` does.
_FRAME = re.compile(
    r"(?i)master|primary|server|main|app|\w*spec|deployment|statefulset|workload|container|pod"
)
_LONGEST_TEXT = 2**16
Keys = tuple[str, ...]


def is_switched_off(node: Placed) -> bool:
    return isinstance(node.value, dict) and any(
        node[key].value is False for key in ("enabled", "enable", "create")
    )


def tuning_leaves(keys: Keys, node: Placed) -> Iterator[tuple[Keys, Placed]]:
    if is_switched_off(node):
        return
    for key, child in node.fields().items():
        yield from tuning_leaves((*keys, key), child)
    for item in node.items():
        yield from tuning_leaves(keys, item)
    if type(node.value) in (int, float, str) and is_tuning(".".join(keys[-3:]), spelled(node.value)):
        yield keys, node


def parts_of(
    catalogue: Catalogue, values: Placed, namespace: str | None, kind: str, name: str, origin: Origin
) -> list[Owner]:
    owners = []
    for keys, leaves in _parts((), values, kind):
        program = program_in(keys[-1] if keys else name)
        if found := list(_found(catalogue, leaves, program)):
            own = [key for key in keys if not _FRAME.fullmatch(key) and key != name]
            owners.append(Owner(namespace, kind, "-".join((name, *own)), origin))
            owners[-1].found[None] += found
            texts = " ".join(spelled(node.value)[:200] for _, node in leaves)
            owners[-1].hosts[None] = set(re.findall(r"[a-z0-9][a-z0-9.-]*", texts))
    # A disruption budget beside the release can then select it.
    if len(counted := [one for one in owners if any(f.kind == "replicas" for f in one.found[None])]) == 1:
        counted[0].labels = dict.fromkeys(
            ("app", "app.kubernetes.io/name", "app.kubernetes.io/instance"), name
        )
    return owners


def _parts(keys: Keys, node: Placed, kind: str) -> Iterator[tuple[Keys, list[tuple[Keys, Placed]]]]:
    if is_switched_off(node):
        return
    leaves: list[tuple[Keys, Placed]] = []
    waiting = [node]
    for holder in waiting:
        fields = {key: one for key, one in holder.fields().items() if not is_switched_off(one)}
        framed = [key for key, one in fields.items() if _FRAME.fullmatch(key) and _is_sized(one)]
        for key, child in fields.items():
            is_own = key in keys[-1:] or (kind != "values" and key in ("postgresql", "pgbouncer"))
            if _HOLDER.fullmatch(key) or is_own or not isinstance(child.value, dict | list):
                leaves += _leaves((key,), child)
            elif framed == [key] and not _is_sized(holder, "resources"):
                waiting.append(child)
            else:
                for index, item in enumerate(child.items() or [child]):
                    step = () if item is child else (str(item["name"].value or index),)
                    yield from _parts((*keys, key, *step), item, kind)
    yield keys, leaves


def _is_sized(node: Placed, *keys: str) -> bool:
    return any(node[key].value for key in keys or ("resources", "replicas", "replicaCount"))


def _leaves(keys: Keys, node: Placed) -> Iterator[tuple[Keys, Placed]]:
    if is_switched_off(node) or (keys[-1] == "autoscaling" and not node["enabled"].value):
        return
    if isinstance(node.value, list) and not any(isinstance(one.value, dict | list) for one in node.items()):
        yield keys, node
    elif isinstance(node.value, dict) and node.value.keys() == {"name", "value"}:
        yield from _leaves((*keys, str(node["name"].value)), node["value"])
    elif isinstance(node.value, dict | list):
        for key, child in node.fields().items():
            yield from _leaves((*keys, key), child)
        for item in node.items():
            yield from _leaves(keys, item)
    elif node.value is not None:
        yield keys, node


def _found(catalogue: Catalogue, leaves: list[tuple[Keys, Placed]], program: str) -> Iterator[Found]:
    settings = [
        one
        for keys, node in leaves
        if keys[0] != "resources"
        for one in _settings(catalogue, keys, node, program)
    ]
    yield from in_settings(catalogue, settings)
    is_scaled = any(keys[0] in ("autoscaling", "hpa") for keys, _ in leaves)
    for keys, node in leaves:
        for name in kinds_of_path(catalogue, ".".join(keys)):
            value = amount(catalogue.kind[name], text := spelled(node.value))
            if value is not None and not (name == "replicas" and is_scaled):
                yield Found(name, ".".join(keys), text, value, node.place, "literal")


def _settings(catalogue: Catalogue, keys: Keys, node: Placed, program: str) -> Iterator[Setting]:
    words = node.items() or [node]
    text = " ".join(spelled(word.value) for word in words)[:_LONGEST_TEXT]

    def at(offset: int) -> Placed:
        for word in words:
            if offset <= len(own := spelled(word.value)):
                return replace(word, place=below(word.place, own, offset))
            offset -= len(own) + 1
        return node

    setting = partial(setting_of, locate=lambda offset: at(offset).place, basis="literal")
    if "preStop" in keys:
        sleep = (text, 0) if keys[-2:] == ("sleep", "seconds") else fixed_sleep(text)
        yield from (
            [Setting("preStop sleep", sleep[0], lambda: at(sleep[1]).place, "literal")] if sleep else []
        )
    elif "\n" in text.strip():
        file = keys[-1] if "." in keys[-1] else f"{keys[-1]}.conf"
        yield from (setting(replace(one, program=one.program or program)) for one in settings_in(file, text))
    elif "-" in text or "=" in text:
        yield from map(setting, options_in(text, program_in(text) or program))
    else:
        # Of `conf.memcached.memory`, the shortest end that spells a kind.
        names = [".".join(keys[-count:]) for count in range(1, len(keys) + 1)]
        name = next((one for one in names if kinds_of_key(catalogue, one)), names[0])
        yield Setting(name, text, lambda: node.place, "literal", program)
