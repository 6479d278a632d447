"""Environments that Terraform declares, and the Markdown pages that name one."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.layout import Layout
from trueup.decoding import text_of
from trueup.measures.environments.names import is_stage, usual_spelling, words
from trueup.parsers.hcl import Block, HclError, read_hcl
from trueup.tables.aws import EnvironmentMention, TerraformCluster
from trueup.tables.sources import Unread

MAX_BYTES = 2**20
_TERRAFORM = re.compile(r"(?:\.tf|\.tf\.json|(?:^|/)terragrunt\.hcl)$")
_VARIABLES = re.compile(r"(?:\.auto)?\.tfvars(?:\.json)?$")
_NOT_DEPLOYED = frozenset({"modules", "_modules", ".terraform", ".terragrunt-cache"})
_HISTORY = re.compile(r"(?i)(?:^|/)(?:change(?:log|s)|history|release.?notes)[^/]*$")
_NAME = r"([A-Za-z][\w-]{0,40})"
# A bare `test` or `production` in prose says too little.
_NAMED = re.compile(
    rf"(?im)(?<![\w-]){_NAME}[`*]{{0,2}} (?:environment|env|cluster|account)\b"
    rf"|\b(?:environment|env|cluster)[:=]? ?[`*]{{1,2}}{_NAME}[`*]"
    rf"|\b(?:overlays|envs|environments)/{_NAME}"
)
# On a page about environments: a heading, an item or a cell that holds just the name.
_LISTED = re.compile(
    rf"(?m)(?:^#{{1,6}}|^[-*]|\|) {{0,40}}[`*]{{0,2}}{_NAME}[`*]{{0,2}} {{0,40}}(?=[|:]|\r?$)"
)


def find_mentions(
    checkout: Checkout, known_envs: Iterable[str], repo: str
) -> Iterator[EnvironmentMention | TerraformCluster | Unread]:
    """`known_envs` are the names that the user or the manifests give."""
    known = set(known_envs)
    files = [
        path
        for path in checkout.paths
        if (_TERRAFORM.search(path) or _VARIABLES.search(path)) and _NOT_DEPLOYED.isdisjoint(path.split("/"))
    ]
    layout = Layout(map(_named_part, files), known)
    declared = {}
    for path in files:
        folder = str(PurePosixPath(path).parent)
        if layout.is_test(folder) or layout.is_example(folder):
            continue
        # The name of a .tf file says what it makes, not where.
        env = (
            layout.env_of(_named_part(path), is_file=True)
            if _VARIABLES.search(path)
            else layout.env_of(folder)
        )
        if env:
            top = (str(parent) for parent in reversed(PurePosixPath(path).parents))
            declared[env, next((parent for parent in top if layout.env_of(parent) == env), path)] = True
        if not (checkout.folder / path).is_symlink():
            yield from _clusters(checkout, path, repo)
    yield from (EnvironmentMention(env=env, kind="terraform", repo=repo, path=path) for env, path in declared)

    usual = {usual_spelling(env) for env in (*known, *(env for env, _ in declared))} - {"default"}
    for path in checkout.paths:
        if path.lower().endswith((".md", ".markdown", ".mdx")) and not _HISTORY.search(path):
            for env, line in _names_in(_text(checkout, path), usual).items():
                yield EnvironmentMention(env=env, kind="doc", repo=repo, path=path, line=line)


def _named_part(path: str) -> str:
    return _VARIABLES.sub(".tfvars", path)


def _text(checkout: Checkout, path: str) -> str:
    try:
        data = checkout.read(path)
    except Unreadable:
        return ""
    return text_of(data[:MAX_BYTES])


def _names_in(text: str, usual: set[str]) -> dict[str, int]:
    """The first line that names each environment."""
    patterns = (_NAMED, _LISTED) if "environment" in text.lower() else (_NAMED,)
    first: dict[str, int] = {}
    for match in (match for pattern in patterns for match in pattern.finditer(text)):
        name = match[match.lastindex or 0].lower()
        if usual_spelling(name) in usual or all(map(is_stage, words(name))):
            first[name] = min(first.get(name, match.start()), match.start())
    return {name: text.count("\n", 0, start) + 1 for name, start in first.items()}


def _clusters(checkout: Checkout, path: str, repo: str) -> Iterator[TerraformCluster | Unread]:
    text = _text(checkout, path)
    if path.endswith(".json") or not ("cluster_name" in text or "eks" in text):
        return
    try:
        file = read_hcl(text)
    except HclError as error:
        reason = f"its cluster names are not read: {error}. Check it with `terraform validate`"
        yield Unread(repo=repo, path=path, reason=reason)
        return
    for block in (file, *file.blocks):
        value = block.attributes.get(_naming_attribute(block))
        if value and value.is_literal:
            yield TerraformCluster(name=value.text, repo=repo, path=path, line=value.line)


def _naming_attribute(block: Block) -> str:
    if block.type == "variable" and block.labels == ("cluster_name",):
        return "default"
    source = block.attributes.get("source")
    is_eks = block.labels[:1] == ("aws_eks_cluster",) or (source and source.text.endswith("/eks/aws"))
    return "name" if is_eks and "name" in block.attributes else "cluster_name"
