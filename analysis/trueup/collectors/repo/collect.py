"""Read what a repository declares."""

import posixpath
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from trueup.collectors.git.files import absent_files, closed_folders
from trueup.collectors.repo.alerting.collect import read_alerting
from trueup.collectors.repo.argo.applied import collect_revisions
from trueup.collectors.repo.argo.follow import argo_followers
from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.codeowners import find_code_owners
from trueup.collectors.repo.copies import one_of_each_rule, one_of_each_workload
from trueup.collectors.repo.dashboards import one_of_each_dashboard
from trueup.collectors.repo.evidence import find_evidence
from trueup.collectors.repo.find_constants import Constants
from trueup.collectors.repo.flux.follow import Flux
from trueup.collectors.repo.helmfile.releases import helmfile_roots
from trueup.collectors.repo.in_force.collect import Environments, find_in_force
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.mentions import find_mentions
from trueup.collectors.repo.pipelines.releases import pipeline_roots
from trueup.collectors.repo.readers import READERS
from trueup.collectors.repo.recent_commits import recent_commits
from trueup.collectors.repo.releases.configured import configured_roots, unless_configured
from trueup.collectors.repo.releases.guessed import helm_roots
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Root
from trueup.collectors.repo.runbooks.documents import read_documents
from trueup.collectors.repo.runbooks.promises import find_promises
from trueup.collectors.repo.runbooks.statements import find_statements
from trueup.collectors.repo.targets import Follower, RenderedRoot, read_all
from trueup.collectors.repo.terraform.redrive import find_redrive_policies
from trueup.collectors.runtime.deployed import Deployed
from trueup.collectors.runtime.harvest import ExpressionRequest, Harvest
from trueup.config.sources import RepoSpec
from trueup.errors import SourceError
from trueup.tables.argo import ArgoApp
from trueup.tables.dashboards import Dashboard, DashboardQuery
from trueup.tables.environments import DeclaredEnvironment, DeployTarget, Unrendered
from trueup.tables.rules import Rule
from trueup.tables.schema import Row
from trueup.tables.sources import Unread
from trueup.tables.workloads import Workload
from trueup.wording import counted


def collect_deployed(spec: RepoSpec, deployed: Deployed, out: Harvest) -> None:
    """The work tree, and then git at the revisions that Argo CD reports."""
    renderers, followed = collect_repo(spec, out, deployed)
    try:
        with out.all_or_nothing():
            collect_revisions(spec, renderers, followed, out)
    except SourceError as error:
        out.add(Unread(repo=spec.name, path=".git", reason=str(error), gap=True))


def collect_repo(
    spec: RepoSpec, out: Harvest, deployed: Deployed | None = None
) -> tuple[Renderers, set[tuple[str, str]]]:
    """Returns what it has rendered, and each URL and revision that its Applications follow."""
    checkout = Checkout(spec.folder, READERS)
    for path, why in closed_folders(spec.folder, checkout.paths).items():
        reason = f"cannot be entered: {why}. Check its permissions, or have git ignore it."
        out.add(Unread(repo=spec.name, path=path, reason=reason, gap=True))
    layout = Layout(
        (path for path in checkout.paths if path.endswith((".yaml", ".yml", ".json"))),
        spec.known_envs,
        dict(spec.env_aliases),
    )
    for path, reason in absent_files(spec.folder, checkout.paths).items():
        own = not layout.is_test(folder := posixpath.dirname(path)) and not layout.is_example(folder)
        out.add(
            Unread(repo=spec.name, path=path, reason=reason, gap=own and path.endswith((".yaml", ".yml")))
        )
    renderers = Renderers(checkout, layout, spec.recording, deployed, spec.others)
    roots = find_roots(renderers, spec)
    # Constants are read beside the renderers. Any earlier, they would only delay the first render.
    with ThreadPoolExecutor(1) as pool:
        constants = pool.submit(Constants, checkout, layout, spec.name)
        readings, followed = _collect_objects(roots, renderers, spec, out)
        environments = Environments(readings, renderers, spec)
        out.extend(in_force := find_in_force(environments, readings, renderers, spec))
        read_alerting(readings, environments, checkout, spec.name, out)
        out.extend(find_evidence(checkout, spec.name))
        documents, unread = read_documents(checkout, spec.name)
        out.extend(unread)
        out.extend(find_promises(checkout, documents, spec.name))
        out.extend(find_statements(checkout, documents, spec))
        out.extend(find_code_owners(spec.folder, spec.name))
        out.extend(find_redrive_policies(checkout, layout, spec.name))
        out.extend(recent_commits(spec.folder, spec.name))
        out.progress("dating constants")
        out.extend(constants.result().dated(in_force, spec.catalogue))
    return renderers, followed


def find_roots(renderers: Renderers, spec: RepoSpec) -> list[Root | Unread]:
    guessed = [*renderers.kustomize.roots(renderers.layout), *helm_roots(renderers), *renderers.plain.roots]
    configured = list(configured_roots(renderers, spec))
    found = [*helmfile_roots(renderers), *pipeline_roots(renderers)]
    return [*configured, *unless_configured(found, configured), *guessed]


def _collect_objects(
    found: list[Root | Unread], renderers: Renderers, spec: RepoSpec, out: Harvest
) -> tuple[list[RenderedRoot], set[tuple[str, str]]]:
    checkout, layout, plain = renderers.checkout, renderers.layout, renderers.plain
    roots = [one for one in found if isinstance(one, Root)]
    read = partial(
        read_all, renderers=renderers, followers=_followers(renderers, spec), repo=spec.name, out=out
    )

    tests = {root for root in roots if layout.is_test(_folder(root))}
    examples = {root for root in roots if layout.is_example(_folder(root))} - tests
    readings = read([root for root in roots if root not in tests and root not in examples])
    if examples and not any(reading.workloads or reading.rows or reading.failures for reading in readings):
        readings, examples = read([root for root in roots if root in examples]), set()
    reason = "left out as a test or an example. To read it, scan its folder"
    unread = [Unread(path=root.path, reason=reason) for root in tests | examples] + plain.unread
    used = {path for reading in readings for path in (reading.root.path, *reading.root.inputs)}
    unread += [one for one in found if isinstance(one, Unread) and one.path not in used]
    rows = _rows(readings, unread, spec, out)
    out.extend(rows)
    out.summary = _summary(rows)
    envs = {*spec.known_envs, *(reading.root.env for reading in readings if reading.root.env)}
    out.extend(find_mentions(checkout, envs, spec.name))
    apps = (row for row in rows if isinstance(row, ArgoApp))
    return readings, {pair for app in apps for pair in zip(app.repo_urls, app.target_revisions, strict=True)}


def _followers(renderers: Renderers, spec: RepoSpec) -> dict[str, Follower]:
    """By kind, what follows a deployer's object to the roots that it deploys."""
    flux = Flux(renderers)
    followers: dict[str, Follower] = {"Kustomization": flux.kustomization, "HelmRelease": flux.helm_release}
    return followers | argo_followers(renderers, spec)


def _folder(root: Root) -> str:
    is_file = root.renderer == "plain" and "." in posixpath.basename(root.path)
    return posixpath.dirname(root.path) or "." if is_file else root.path


def _rows(readings: list[RenderedRoot], unread: list[Unread], spec: RepoSpec, out: Harvest) -> list[Row]:
    rows = list(one_of_each_workload([candidate for reading in readings for candidate in reading.workloads]))
    rows += one_of_each_workload([candidate for reading in readings for candidate in reading.objects])
    rules: list[Rule] = []
    dashboards: list[Dashboard | DashboardQuery] = []
    for reading in readings:
        for row in reading.rows:
            if isinstance(row, Rule):
                rules.append(row)
            elif isinstance(row, Dashboard | DashboardQuery):
                dashboards.append(row)
            elif isinstance(row, Unread):
                row.env = reading.root.env
                unread.append(row)
            else:
                rows.append(row)
    rules = one_of_each_rule(rules)
    out.requests.update(ExpressionRequest(rule.env, rule.expr) for rule in rules)
    for row in one_of_each_dashboard(dashboards):
        rows.append(row)
        if isinstance(row, DashboardQuery) and row.used_by == "panel" and row.resolved and not row.hidden:
            out.requests.add(ExpressionRequest(row.env, row.resolved))

    failures = {(one.root.env, path, str(error)): error for one in readings for path, error in one.failures}
    for (env, path, _), error in failures.items():
        rows.append(Unrendered(env=env, repo=spec.name, path=path, reason=str(error)))
        unread.append(Unread(env=env, path=path, reason=str(error), gap=error.gap))
    for _, note in sorted({(note.path, note.env or "", note.reason): note for note in unread}.items()):
        note.repo = spec.name
        rows.append(note)
    rows += [*rules, *_environments(readings, spec.name)]
    rows += [
        DeployTarget(env=root.env, deployer=root.target, repo=root.repo or spec.name, root=root.path)
        for root in (reading.root for reading in readings)
        if root.target
    ]
    return rows


def _environments(readings: list[RenderedRoot], repo: str) -> list[DeclaredEnvironment]:
    found: dict[object, DeclaredEnvironment] = {}
    for reading in readings:
        root, folder = reading.root, _folder(reading.root)
        if root.env:
            row = DeclaredEnvironment(
                env=root.env, renderer=root.renderer, rendered=True, repo=root.repo or repo, path=folder
            )
            found.setdefault((root.env, root.renderer, folder), row).rendered &= not reading.failures
    return list(found.values())


def _summary(rows: list[Row]) -> str:
    counts = Counter(type(row) for row in rows)
    envs = {row.env for row in rows if isinstance(row, DeclaredEnvironment)}
    named = (
        ("workload", counts[Workload]),
        ("rule", counts[Rule]),
        ("dashboard", counts[Dashboard]),
        ("environment", len(envs)),
    )
    parts = [counted(count, noun) for noun, count in named if count]
    if counts[Unrendered]:
        parts.append(f"{counts[Unrendered]:,} not rendered")
    return ", ".join(parts) or "no workloads or rules declared"
