"""Services, and what each exports, from the stored code, workloads and targets."""

from collections.abc import Iterator

from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.measures.services.matching import Configured, Matched, Record, Scrape, match_services
from trueup.store.database import Database
from trueup.tables.services import MetricExport, Service

_SERVERS = """
    SELECT env, bool_and(source IN (SELECT source FROM coverage WHERE kind = 'metrics')) AS listed_whole
    FROM sources WHERE kind = 'prometheus' AND status <> 'failed' GROUP BY env ORDER BY env
"""
_WORKLOADS = """
    FROM (
        SELECT side, env, namespace, kind, name, labels FROM workloads
        UNION ALL
        -- A dump may hold only pods.
        SELECT DISTINCT 'live', env, namespace, workload_kind, workload, MAP {} FROM pods
        ANTI JOIN (SELECT *, kind AS workload_kind, name AS workload FROM workloads WHERE side = 'live')
            USING (env, namespace, workload_kind, workload)
    )
    WHERE kind NOT IN ('Job', 'CronJob', 'Pod') ORDER BY side DESC, namespace, kind, name
"""
_SERIES = """
    SELECT name, CASE WHEN count(series) = count(*) THEN sum(series) END AS series
    FROM metrics WHERE env = $env GROUP BY name
"""


@derives(Service)
def services(db: Database) -> Iterator[Service]:
    environments = [row["env"] for row in db.rows("SELECT env FROM environments ORDER BY env")]
    for env in environments or [None]:
        for one in _matched(db, env):
            code = one.code or {}
            placed = ((w["namespace"], w["kind"], w["name"]) for w in one.workloads)
            yield Service(
                env=env,
                service=one.name,
                owner=one.settings.owner,
                repo=code.get("repo"),
                path=code.get("path"),
                code_service=code.get("service"),
                workloads=["/".join(filter(None, parts)) for parts in placed],
                workload_matched_by=one.workload_matched_by,
                jobs=sorted({scrape.job for scrape in one.scrapes}),
                job_matched_by=one.job_matched_by,
                selector=_selector(one.scrapes[0]) if one.scrapes else None,
                targets=sum(scrape.targets for scrape in one.scrapes),
                targets_up=sum(scrape.up for scrape in one.scrapes),
            )


@derives(MetricExport)
def metric_exports(db: Database) -> Iterator[MetricExport]:
    for server in db.rows(_SERVERS):
        # The PromQL parser is loaded only when there is a server to judge against.
        from trueup.measures.services.exports import Exports, Holdings, expectations

        env, here = server["env"], {"env": server["env"]}
        announced = db.rows("SELECT name, type FROM announced_metrics WHERE env = $env", here)
        held = Holdings(
            listed_whole=server["listed_whole"],
            series={row["name"]: row["series"] for row in db.rows(_SERIES, here)},
            announced={row["name"]: row["type"] for row in announced},
            exporters=db.rows("SELECT * FROM metric_jobs WHERE env = $env", here),
        )
        defined = db.rows("SELECT * FROM code_metrics WHERE len(exposed) > 0 ORDER BY repo, path, line")
        uses = db.rows("SELECT * FROM library_uses")
        matched = _matched(db, env)
        expected = {one.name: expectations(one, defined, uses, held) for one in matched}
        yield from Exports(env, matched, expected, held).rows()


def _matched(db: Database, env: str | None) -> list[Matched]:
    return match_services(
        {
            name: Configured(one.path, one.workload, one.job, one.owner, one.exports)
            for name, one in db.config.service.items()
        },
        db.rows("SELECT * FROM code_services ORDER BY repo, path"),
        _workloads(db, env),
        db.rows("SELECT * FROM targets WHERE env = $env ORDER BY job, instance", {"env": env}),
    )


def _workloads(db: Database, env: str | None) -> list[Record]:
    """The environment's live workloads, and the declared ones that have no live namesake."""
    found: dict[tuple[str | None, str, str], Record] = {}
    live = set()
    for row in db.rows(_WORKLOADS):
        if row["env"] and usual_spelling(row["env"]) != usual_spelling(env or ""):
            continue
        if row["side"] == "live":
            live.add((row["kind"], row["name"]))
        elif (row["kind"], row["name"]) in live:
            continue
        found.setdefault((row["namespace"], row["kind"], row["name"]), row)
    return list(found.values())


def _selector(scrape: Scrape) -> str:
    from trueup.parsers.promql import quote

    pairs = {"job": scrape.job, **scrape.labels}
    return "{" + ",".join(f"{label}={quote(value)}" for label, value in pairs.items()) + "}"
