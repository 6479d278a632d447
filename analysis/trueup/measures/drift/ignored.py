"""Say why Argo CD reports success over a difference."""

import re
from collections.abc import Sequence

from trueup.tables.drift import ComparedValue

_CONTAINER_LISTS = ("containers", "initContainers")
_SELECTOR = re.compile(r"select\([^)]*\)")
_CONTAINER_NAME = re.compile(r"""ontainers\[\]\??\s*\|\s*select\(\s*\.name\s*==\s*"([^"]*)"\s*\)""")
_ITEM_NAME = re.compile(r"""select\(\s*\.name\s*==\s*"([^"]*)"\s*\)""")
_STEP = re.compile(r'"([^"]*)"|([A-Za-z_]\w*)')
_FIELD_STEP = re.compile(r"\[([^\]]{0,400}+)\]|([^.\[]+)")
# The levels that the names of fields leave out.
_LEVELS = ("spec", "metadata", "jobTemplate", "template")


def explain(difference: ComparedValue, rules: Sequence[str], *, respected: bool) -> str | None:
    """`rules` are JSON pointers and jq paths. A list index is taken to fit any item."""
    field = [key or name for key, name in _FIELD_STEP.findall(difference.field)]
    field = [step for step in field if step not in _LEVELS]
    neighbour = None
    for rule in (rule for rule in rules if rule.startswith(("/", "."))):
        steps = _steps(rule)
        in_container = bool(steps) and steps[0] in _CONTAINER_LISTS
        if steps and in_container != (difference.container is not None):
            continue
        named = _CONTAINER_NAME.search(rule)
        is_ours = not named or named[1] == difference.container
        if is_ours and _covers(steps[in_container:], field):
            return f"ignoreDifferences hides it ({rule})"
        neighbour = rule if in_container else neighbour
    if difference.declared is None:
        return "Argo CD's diff does not see what git never declared"
    if neighbour and respected:
        return (
            f"ignoreDifferences is the likely cause: with RespectIgnoreDifferences, {neighbour} "
            "can make a sync keep the whole live container"
        )
    managers = [rule for rule in rules if not rule.startswith(("/", "."))]
    return f"ignoreDifferences may hide it ({managers[0]})" if managers else None


def _covers(steps: list[str], field: list[str]) -> bool:
    return all(ours == theirs for ours, theirs in zip(steps, field, strict=False))


def _steps(rule: str) -> list[str]:
    if rule.startswith("/"):
        steps = [step.replace("~1", "/").replace("~0", "~") for step in rule.split("/")[1:]]
    else:
        path = _SELECTOR.sub("", _ITEM_NAME.sub(r'["\1"]', _CONTAINER_NAME.sub("ontainers", rule)))
        steps = [quoted or bare for quoted, bare in _STEP.findall(path)]
    return [step for step in steps if step not in _LEVELS and not step.isdigit()]
