"""What probes ask, what answers them, and which dependencies that makes them wait for."""

from typing import Annotated, Literal

from trueup.tables.schema import Row, Side, table

GateState = Literal["gates", "report-only", "absent", "unknown"]


@table("internal.probe_targets", fed_by=("repo", "cluster"))
class ProbeTarget(Row):
    """What a readiness or liveness probe reaches."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    container: Annotated[str, "The container's name"]
    type: Annotated[str, "`readiness` or `liveness`"]
    http_path: Annotated[str | None, "The path that it asks of its own pod"]
    hosts: Annotated[dict[str, str], "Each other host that it needs, with the program that asks"]
    doubt: Annotated[str | None, "Why it may reach more"]
    overrides: Annotated[dict[str, str], "Spring health settings in the container's variables and flags"]
    variables: Annotated[list[str], "Names of the container's variables; `*` for `envFrom`"]
    root: Annotated[str | None, "As in `workloads`"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that sets the handler"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("internal.spring_health", fed_by=("code",))
class SpringHealth(Row):
    """A Spring service's health setting, or an indicator that its build or code brings."""

    repo: Annotated[str, "Repository"]
    service: Annotated[str, "Joins `code_services`"]
    kind: Annotated[Literal["setting", "indicator", "custom", "doubt"], "What the row is"]
    profile: Annotated[str | None, "The profile expression that a setting needs"] = None
    key: Annotated[str, "A setting in lower case without punctuation, or an indicator's name"]
    value: Annotated[str, "The setting's value, the indicator's dependency, or the doubt"]
    path: Annotated[str, "File"]
    line: Annotated[int, "Line in that file"]


@table("health_routes", fed_by=("code",))
class HealthRoute(Row):
    """A NestJS route that may answer a probe, with the dependencies that it asks."""

    repo: Annotated[str, "Repository"]
    service: Annotated[str, "Joins `code_services`"]
    route: Annotated[str, "The controller's path and the method's"]
    prefix: Annotated[str | None, "The global prefix; `*` when it is set at run time"]
    gates: Annotated[list[str], "Dependencies whose failure fails the route"]
    reports: Annotated[list[str], "Dependencies whose failure is caught"]
    doubt: Annotated[str | None, "Why it may depend on more"]
    path: Annotated[str, "File"]
    line: Annotated[int, "Line in that file"]


@table("health_reports", fed_by=("health",))
class HealthReport(Row):
    """A component that a service's readiness endpoint lists."""

    env: Annotated[str | None, "Environment; NULL for all"]
    service: Annotated[str, "Its name in config"]
    component: Annotated[str, "The component's name"]
    status: Annotated[str, "`up`, `down` or `other`"]
    overall: Annotated[str, "The endpoint's own status, likewise"]


@table("probe_dependencies", fed_by=("repo", "cluster", "code"), stored=False)
class ProbeDependencies(Row):
    """The dependencies of a readiness or liveness probe: the live one, else the declared one."""

    env: Annotated[str | None, "Environment"]
    subject: Annotated[str, "The workload, as `namespace/Kind/name`"]
    container: Annotated[str, "The container's name"]
    is_app: Annotated[bool, "The container runs the service's code, and is no sidecar"]
    service: Annotated[str, "Joins `services`"]
    type: Annotated[str, "`readiness` or `liveness`"]
    handler: Annotated[str | None, "As in `probes`"]
    shared: Annotated[bool, "Readiness and liveness ask the same path"]
    gates: Annotated[list[str], "Dependencies whose failure fails the probe"]
    not_allowed: Annotated[list[str], "For liveness, those of them that config does not allow"]
    reports: Annotated[list[str], "Dependencies that are asked, and whose failure is caught"]
    basis: Annotated[str | None, "What was read; NULL where there is only a path"]
    doubt: Annotated[str | None, "Why the lists may be incomplete"]
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "The file that decides it"] = None
    line: Annotated[int | None, "Line in that file"] = None
    probe_place: Annotated[str | None, "The file and line of the probe, where another file decides"] = None
    source: Annotated[str | None, "The source of the probe"] = None


@table("readiness_rules", fed_by=("repo", "cluster", "code", "health"), stored=False)
class ReadinessRule(Row):
    """One `must` or `never` entry, beside what one workload's readiness does."""

    env: Annotated[str | None, "Environment"]
    subject: Annotated[str, "The workload, or a configured service that has none"]
    service: Annotated[str, "Joins `services`"]
    named: Annotated[bool, "The service has a policy of its own"]
    rule: Annotated[Literal["must", "never"], "`must` or `never`"]
    dependency: Annotated[str, "As config spells it"]
    state: Annotated[GateState, "`gates`, `report-only`, `absent` or `unknown`"]
    detail: Annotated[str, "What shows it, or why it is unknown"]
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "The file that decides it"] = None
    line: Annotated[int | None, "Line in that file"] = None
    source: Annotated[str | None, "The source of the workload"] = None
