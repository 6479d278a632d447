"""What Argo CD claims to have applied, and what git holds at those revisions."""

from typing import Annotated, Literal

from trueup.tables.drift import WorkloadField
from trueup.tables.schema import Row, table

State = Literal["same", "differs", "missing", "unknown"]


@table("argo_claims", fed_by=("cluster",))
class ArgoClaim(Row):
    """What a live Application says that it has applied."""

    env: Annotated[str, "The environment of the cluster that holds the Application"]
    app_namespace: Annotated[str | None, "The Application's namespace"]
    app: Annotated[str, "The Application's name"]
    in_cluster: Annotated[bool, "Whether it deploys to the cluster that holds it"]
    destination: Annotated[str | None, "The cluster it deploys to: a server's URL, or a name"]
    claim: Annotated[str | None, "`Synced`, `Succeeded` or both; NULL when it claims no success"]
    revision: Annotated[str | None, "The revision that it has applied; several are joined by commas"]
    sources: Annotated[int, "How many sources that revision was rendered from"]
    only: Annotated[list[str] | None, "The `Kind/name`s that the claim is limited to, after a selective sync"]
    missing: Annotated[list[str], "Objects that were to be applied, and that it reports as missing"]
    out_of_sync: Annotated[
        list[str] | None, "Those that it calls OutOfSync, with no word of their health"
    ] = None
    resources: Annotated[int, "How many objects it manages"]


@table("argo_revisions", fed_by=("repo",))
class ArgoRevision(Row):
    """A request to read one source of a live Application from git, with its outcome."""

    env: Annotated[str, "The environment of the cluster that holds the Application"]
    app_namespace: Annotated[str | None, "The Application's namespace"]
    app: Annotated[str, "The Application's name"]
    applied: Annotated[str, "The revision that was asked for, as in `argo_claims`"]
    repo: Annotated[str, "Repository"]
    path: Annotated[str, "The source's folder"]
    commit: Annotated[str, "The revision of this source"]
    outcome: Annotated[Literal["rendered", "missing", "unrendered"], "`rendered`, `missing` or `unrendered`"]
    reason: Annotated[str | None, "Why it was not rendered, and the remedy"] = None
    follows: Annotated[str, "The source's `targetRevision`"]
    pinned: Annotated[bool, "True when that is a tag or a commit, which new commits do not move"] = False
    commits_since: Annotated[int | None, "Commits of the checkout after it that touch the source's files"] = (
        None
    )
    commits_merged: Annotated[int | None, "Those of them on the remote branch that it follows"] = None
    changed_files: Annotated[list[str] | None, "The source's files that those commits leave changed"] = None


@table("internal.revision_fields", fed_by=("repo",))
class RevisionField(WorkloadField):
    """A field of a workload as an Application's source declares it at the applied revision."""

    app_namespace: Annotated[str | None, "The Application's namespace"]
    app: Annotated[str, "The Application's name"]


@table("applied_workloads", fed_by=("repo", "cluster"), stored=False)
class AppliedWorkload(Row):
    """A workload as git declares it at an Application's revision, against the live one."""

    env: Annotated[str, "The environment of the cluster that holds the Application"]
    app_namespace: Annotated[str | None, "The Application's namespace"]
    app: Annotated[str, "The Application's name"]
    namespace: Annotated[str | None, "The workload's namespace"]
    kind: Annotated[str, "Its kind"]
    name: Annotated[str, "Its name"]
    state: Annotated[State, "`same`, `differs`, `missing` or `unknown`"]
    detail: Annotated[str | None, "The differences in words, or why it is `unknown`"] = None
    explanation: Annotated[str | None, "Why Argo CD does not see, or did not apply, a difference"] = None
    cause: Annotated[str | None, "As `drift/workload` words it"] = None
    declared: Annotated[str | None, "The values that differ, in git"] = None
    observed: Annotated[str | None, "The values that differ, live"] = None
    path: Annotated[str | None, "The file that set the first of them"] = None
    line: Annotated[int | None, "Line in that file, at that revision"] = None
    fault_keys: Annotated[list[str] | None, "The `fault_key` of each, as in `compared_values`"] = None
