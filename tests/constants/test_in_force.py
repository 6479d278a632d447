"""Conflicts, dead values and temporary ones, which need only a repository."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.constants.objects import autoscaler, beside, budget, deployment, ingress, limited, route, text
from tests.lab.programs import program
from tests.support import git, write

NGINX = "nginx.ingress.kubernetes.io/"
ALB = {"alb.ingress.kubernetes.io/load-balancer-attributes": "idle_timeout.timeout_seconds=120"}
CHART = "apiVersion: v2\nname: api\nversion: 1.0.0\n"


@pytest.fixture(autouse=True)
def renderers(monkeypatch):
    monkeypatch.setenv("PATH", str(program("helm").parent), prepend=":")


@pytest.fixture
def scan(trueup, tmp_path):
    def run(files, check="conflict", *arguments):
        write(tmp_path / "repo", files)
        report = trueup.json("scan", "repo", "--check", f"constants/{check}", *arguments)
        return report.of(f"constants/{check}")

    return run


def failing(results):
    return sorted((one["path"], one["line"]) for one in results if one["verdict"] == "fail")


def java(options, memory="1Gi", **more):
    return deployment(env={"JAVA_TOOL_OPTIONS": options}, resources=limited(memory), **more)


def sleeping(seconds, **more):
    return deployment(lifecycle={"preStop": {"exec": {"command": ["sh", "-c", f"sleep {seconds}"]}}}, **more)


def pooled(size):
    database = beside(
        "Cluster", "postgresql.cnpg.io/v1", "db", postgresql={"parameters": {"max_connections": "100"}}
    )
    env = {"DB_HOST": "db-rw", "DB_POOL_SIZE": size, "DB_MAX_OVERFLOW": 2, "WEB_CONCURRENCY": 2}
    return [deployment(env=env), autoscaler(2, 5), database]


def retaining(size):
    claim = {"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": "50Gi"}}}}
    return deployment(
        kind="StatefulSet",
        args=[f"--storage.tsdb.retention.size={size}"],
        spec={"volumeClaimTemplates": [claim]},
    )


# Each pair just broken, and just kept.
PAIRS = {
    "heap-limit": (java("-Xmx1g", "1G"), java("-Xmx800m", "1G")),
    "heap-share": (java("-XX:MaxRAMPercentage=100"), java("-XX:MaxRAMPercentage=75.0")),
    "node-heap-limit": [
        deployment(env={"NODE_OPTIONS": f"--max-old-space-size={size}"}, resources=limited("1Gi"))
        for size in (1024, 900)
    ],
    "go-memory-limit": [
        deployment(env={"GOMEMLIMIT": size}, resources=limited("1Gi")) for size in ("2GiB", "1GiB")
    ],
    "cache-limit": [
        deployment(args=["redis-server", "--maxmemory", size], resources=limited("1Gi"))
        for size in ("1gb", "800mb")
    ],
    "budget-replicas": [[deployment(spec={"replicas": count}), budget(minAvailable=2)] for count in (2, 3)],
    "budget-share-replicas": [
        [deployment(spec={"replicas": count}), budget(minAvailable="75%")] for count in (3, 4)
    ],
    "budget-none-unavailable": [
        [deployment(spec={"replicas": 2}), budget(maxUnavailable=count)] for count in (0, 1)
    ],
    "replicas-autoscaler": [[deployment(spec={"replicas": count}), autoscaler(3, 3)] for count in (1, 3)],
    "retention-volume": (retaining("50GB"), retaining("40GB")),
    "pools-connections": (pooled(9), pooled(8)),
    "proxy-timeout": [
        [deployment(args=["gunicorn", "--timeout", size]), *ingress({f"{NGINX}proxy-read-timeout": "90"})]
        for size in ("91", "90")
    ],
    "proxy-body": [
        [
            deployment(env={"SPRING_SERVLET_MULTIPART_MAX_FILE_SIZE": size}),
            *ingress({f"{NGINX}proxy-body-size": "8m"}),
        ]
        for size in ("9MB", "8MB")
    ],
    "keep-alive": [
        [deployment(args=["gunicorn", "--keep-alive", size]), *ingress(ALB)] for size in ("120", "125")
    ],
    "calls-ingress": [
        [
            deployment(env={"HTTP_CLIENT_TIMEOUT": "10s", "HTTP_CLIENT_ATTEMPTS": count}),
            *ingress({f"{NGINX}proxy-read-timeout": "30"}),
        ]
        for count in (4, 3)
    ],
    "calls-route": [
        [deployment(env={"HTTP_CLIENT_TIMEOUT": size}), *route(timeout="5s")] for size in ("6s", "5s")
    ],
    "try-route": [
        [deployment(), *route(timeout="5s", retries={"perTryTimeout": size})] for size in ("6s", "5s")
    ],
    "pre-stop-grace": (sleeping(30), sleeping(29)),
    "shutdown-grace": [
        sleeping(10, env={"SPRING_LIFECYCLE_TIMEOUT_PER_SHUTDOWN_PHASE": size}) for size in ("21s", "20s")
    ],
    "startup-deadline": [
        deployment(startupProbe={"failureThreshold": count, "tcpSocket": {"port": 80}}) for count in (61, 60)
    ],
}


def test_each_pair_at_its_boundary(scan):
    files = {
        f"envs/{side}-{pair}/app.yaml": text(objects)
        for pair, both in PAIRS.items()
        for side, objects in zip(("broken", "kept"), both, strict=True)
    }
    verdicts = {
        one["env"]: one["verdict"] for one in scan(files) if one["env"].endswith(one["details"]["pair"])
    }
    assert verdicts == {
        f"{side}-{pair}": verdict
        for pair in PAIRS
        for side, verdict in (("broken", "fail"), ("kept", "pass"))
    }


def test_what_only_looks_like_a_conflict(scan):
    cases = [
        java("-Xmx4g -Xmx512m"),
        deployment(
            env={"JAVA_OPTS": "-Xmx4g"}, command=["java", "-jar", "app.jar"], resources=limited("1Gi")
        ),
        deployment(kind="StatefulSet", startupProbe={"failureThreshold": 100, "tcpSocket": {"port": 80}}),
        deployment(
            lifecycle={"preStop": {"exec": {"command": ["sh", "-c", "while busy; do sleep 60; done"]}}}
        ),
        [deployment(spec={"replicas": 1}), autoscaler(3, 3, namespace="other")],
        [deployment(namespace="other"), budget(minAvailable=1)],
        [deployment(env={"DB_HOST": "elsewhere", "DB_POOL_SIZE": 500}), pooled(1)[2]],
    ]
    assert failing(scan({f"envs/case{number}/app.yaml": text(one) for number, one in enumerate(cases)})) == []


def test_the_line_that_wins_is_followed_into_a_config_map_and_an_image(scan):
    options = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "jvm", "namespace": "shop"},
        "data": {"JAVA_OPTS": "-Xmx2g"},
    }
    files = {
        "api/Dockerfile": "FROM java AS build\nENV JAVA_OPTS=-Xmx9g\nFROM java\n"
        'ENV JAVA_OPTS="-Xms1g \\\n  -Xmx3g"\nCMD java $JAVA_OPTS -jar a.jar\n',
        "api/src/main/resources/application.yml": "spring:\n  lifecycle:\n"
        "    timeout-per-shutdown-phase: ${DRAIN:10s}\n",
        "api/src/main/resources/application-slow.yml": "spring.lifecycle.timeout-per-shutdown-phase: 60s\n",
        "envs/image/app.yaml": text(deployment(resources=limited("1Gi"))),
        "envs/map/app.yaml": text(
            options, deployment(resources=limited("1Gi"), envFrom=[{"configMapRef": {"name": "jvm"}}])
        ),
        "envs/profile/app.yaml": text(deployment(env={"SPRING_PROFILES_ACTIVE": "slow"})),
        "envs/variable/app.yaml": text(deployment(env={"DRAIN": "45s"})),
    }
    assert failing(scan(files)) == [
        ("api/Dockerfile", 5),
        ("api/src/main/resources/application-slow.yml", 1),
        ("envs/map/app.yaml", 7),
        ("envs/variable/app.yaml", 20),
    ]


UNRENDERED = {
    "a template": (
        {"app.yaml.j2": text(java("-Xmx2g")).replace("shop", "{{ namespace }}")},
        ("app.yaml.j2", 20),
    ),
    "an OpenShift Template": (
        {
            "app.yaml": text(
                {
                    "kind": "Template",
                    "apiVersion": "template.openshift.io/v1",
                    "parameters": [{"name": "HEAP", "value": "2g"}],
                    "objects": [java("-Xmx${HEAP}")],
                }
            )
        },
        ("app.yaml", 5),
    ),
    "a required value": (
        {
            "Chart.yaml": CHART,
            "values.yaml": "heap: 2g\n",
            "templates/app.yaml": text(java("-Xmx{{ .Values.heap }}")).replace(
                "images.example", '{{ required "give one" .Values.registry }}'
            ),
        },
        ("values.yaml", 1),
    ),
    "a remote base": (
        {
            "kustomization.yaml": "resources: [https://git.example/base, app.yaml]\n",
            "app.yaml": text(java("-Xmx2g")),
        },
        ("app.yaml", 20),
    ),
    "a remote chart's values": (
        {
            "search-values.yaml": """
                esJavaOpts: -Xmx2g
                resources: {limits: {memory: 1Gi}}
                metrics: {resources: {limits: {memory: 64Mi}}}
                spare: {enabled: false, javaOpts: -Xmx2g, resources: {limits: {memory: 1Gi}}}
                zookeeper: {javaOpts: -Xmx4g}
            """
        },
        ("search-values.yaml", 1),
    ),
    "a HelmRelease": (
        {
            "app.yaml": text(
                beside(
                    "HelmRelease",
                    "helm.toolkit.fluxcd.io/v2",
                    chart={"spec": {"chart": "api"}},
                    values={"replicaCount": 1},
                ),
                budget(minAvailable=1),
            )
        },
        ("app.yaml", 22),
    ),
    "Terraform": (
        {
            "main.tf": 'module "jobs" {\n  source = "./queue"\n  seconds = 20\n}\n'
            'resource "aws_lambda_function" "work" {\n  timeout = 5 * 60\n}\n'
            'resource "aws_lambda_event_source_mapping" "it" {\n  event_source_arn = module.jobs.arn\n'
            "  function_name = aws_lambda_function.work.arn\n}\n",
            "queue/main.tf": 'variable "seconds" { default = 900 }\n'
            'resource "aws_sqs_queue" "it" {\n  visibility_timeout_seconds = var.seconds\n}\n'
            'resource "aws_sqs_queue" "unhandled" {}\n'
            'output "arn" { value = one(aws_sqs_queue.it[*].arn) }\n',
        },
        ("main.tf", 3),
    ),
    "SAM": (
        {
            "template.yaml": """
                Globals: {Function: {Timeout: 60}}
                Resources:
                  Jobs: {Type: AWS::SQS::Queue}
                  Work:
                    Type: AWS::Serverless::Function
                    Properties: {Events: {Job: {Type: SQS, Properties: {Queue: !GetAtt Jobs.Arn}}}}
            """
        },
        ("template.yaml", 3),
    ),
}


@pytest.mark.parametrize("case", UNRENDERED)
def test_a_file_that_does_not_render_gives_its_literal_figures(scan, case):
    files, place = UNRENDERED[case]
    assert failing(scan(files)) == [place]


def test_the_live_value_outranks_the_manifest_and_needs_no_repository(scan, trueup, tmp_path):
    for name, heap in (("good", "512m"), ("bad", "2g")):
        write(tmp_path, {f"{name}.json": json.dumps(java(f"-Xmx{heap}") | {"status": {"replicas": 1}})})
    assert [
        one["verdict"] for one in scan({"app.yaml": text(java("-Xmx2g"))}, "conflict", "--dump", "good.json")
    ] == ["pass"]
    alone = trueup.json("scan", "--dump", "bad.json", "--store", "alone")
    assert alone.verdicts("constants/conflict") == {"shop/Deployment/api/app/heap-limit": "fail"}


def test_values_that_no_template_reads(scan):
    template = (
        text(deployment())
        + """        resources: {{ toJson .Values.resources }}
        {{- if .Values.probed }}
        livenessProbe: {{ toJson .Values.probe }}
        {{- end }}
      {{- with .Values.pod }}
      terminationGracePeriodSeconds: {{ .gracePeriod }}
      {{- end }}
"""
    )
    values = """
        resources: {limits: {memory: 1Gi}}
        probe: {timeoutSeconds: 5}
        pod: {gracePeriod: 60}
        image: {resources: {limits: {memory: 2Gi}}}
        spare: {enabled: false, timeout: 5}
        replicaCount: 1
    """
    found = scan(
        {
            "Chart.yaml": CHART,
            "values.yaml": "{}",
            "values-prod.yaml": values,
            "templates/app.yaml": template,
        },
        "no-effect",
    )
    assert failing(found) == [("values-prod.yaml", 4)]
    assert found[0]["severity"] == "warning"


def test_values_that_are_misplaced_or_always_overridden(scan):
    files = {
        "depth.yaml": text(deployment("depth", terminationGracePeriodSeconds=60)),
        "heap.yaml": text(java("-Xmx2g -Xmx512m")),
        "twice-values.yaml": "api:\n  timeout: 30\nweb:\n  timeout: 5\napi:\n  name: x\n",
        "merged-values.yaml": "base: &base {timeout: 30}\napi:\n  <<: *base\n  timeout: 60\n",
    }
    assert failing(scan(files, "no-effect")) == [
        ("depth.yaml", 19),
        ("heap.yaml", 20),
        ("twice-values.yaml", 2),
    ]


def commit(folder, files, subject, days_ago):
    write(folder, files)
    at = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", subject, GIT_COMMITTER_DATE=at)


def test_a_conflict_says_which_side_moved_last(scan, tmp_path):
    commit(tmp_path / "repo", {"app.yaml": text(java("-Xmx6g", "8Gi"))}, "Add the API", 900)
    commit(tmp_path / "repo", {"app.yaml": text(java("-Xmx6g", "5Gi"))}, "Save money", 400)
    commit(
        tmp_path / "repo",
        {"app.yaml": "# Reformatted.\n" + text(java("-Xms1g -Xmx6144m", "5120Mi"))},
        "Tidy",
        10,
    )
    month = f"{datetime.now(UTC) - timedelta(days=400):%Y-%m}"
    assert f'the memory limit moved last, cut from 8Gi in {month} ("Save money")' in scan({})[0]["message"]


@pytest.mark.parametrize(
    ("subject", "comment", "value", "found"),
    [
        ("Temporarily raise the timeout", "", 60, True),
        ("Raise the timeout", "  # while we debug the export", 60, True),
        ("Allow for temporary files", "", 60, False),
        ("Revert the temporary timeout", "", 60, False),
        ("Temporarily cut the timeout", "", 2, False),
        ("Raise the timeout", "", 60, False),
    ],
)
def test_temporary_needs_the_words_and_a_looser_value(scan, tmp_path, subject, comment, value, found):
    commit(tmp_path / "repo", {"values.yaml": "timeoutSeconds: 9\n"}, "Add it", 400)
    commit(tmp_path / "repo", {"values.yaml": f"timeoutSeconds: {value}{comment}\n"}, subject, 100)
    assert failing(scan({}, "temporary")) == [("values.yaml", 1)] * found


def test_a_rename_keeps_the_date(trueup, tmp_path):
    source = 'def fetch(http):\n    return http.get("/", timeout=45)\n'
    commit(tmp_path / "repo", {"glaze.py": source}, "Add it", 900)
    commit(tmp_path / "repo", {"glaze.py": source.replace("fetch", "load")}, "Rename it", 10)
    trueup("scan", "repo")
    assert trueup.sql("SELECT name, set_subject FROM found_constants") == [
        {"name": "glaze.load.timeout", "set_subject": "Add it"}
    ]


def test_go_defaults_are_found_and_a_reason_in_prose_counts(scan, trueup):
    source = """
        package kiln

        // The controller needs up to 40 minutes to cool, so wait an hour.
        const coolTimeout = 60 * time.Minute

        type Settings struct {
            DoorTimeout time.Duration `env:"DOOR_TIMEOUT" envDefault:"12s"`
        }

        func Defaults(v *viper.Viper) Settings {
            v.SetDefault("oven.dialTimeout", "7s")
            return Settings{FanTimeout: Span(3 * time.Minute)}
        }
    """
    assert [
        one["verdict"] for one in scan({"go.mod": "module kiln\n", "kiln.go": source}, "unjustified")
    ] == ["pass"]
    assert [row["seconds"] for row in trueup.sql("FROM found_constants ORDER BY line")] == [3600, 12, 7, 180]


def test_a_kind_and_a_pair_of_ones_own(scan, tmp_path):
    config = """
        [kind.batch]
        title = "batch"
        unit = "bytes"
        keys = { "batchsize" = "MiB" }

        [pair.batch-limit]
        holds = "2 * batch <= memory_limit"
        says = "batches of {batch} under a limit of {memory_limit}"
        harm = "two do not fit"
    """
    write(tmp_path, {"trueup.toml": config})
    found = scan({"app.yaml": text(deployment(env={"BATCH_SIZE": 600}, resources=limited("1Gi")))})
    assert [one["message"].partition(";")[0] for one in found] == [
        "batches of 600 MiB under a limit of 1Gi: two do not fit"
    ]


@pytest.mark.parametrize("holds", ["heap < nothing", "heap <", "heap"])
def test_a_pair_that_cannot_be_judged_is_refused(trueup, tmp_path, holds):
    write(
        tmp_path,
        {
            "trueup.toml": f'[pair.own]\nholds = "{holds}"\nsays = "x"\nharm = "y"\n',
            "repo/app.yaml": text(java("-Xmx1g")),
        },
    )
    run = trueup("scan", "repo")
    assert run.status == 2
    assert "pair.own" in run.stderr


def test_jobs_that_outlast_their_schedule_or_meet_their_deadline(trueup, tmp_path):
    def cron(name, minutes):
        job = {"spec": {"activeDeadlineSeconds": 1000, "template": deployment(name)["spec"]["template"]}}
        yield beside("CronJob", "batch/v1", name, schedule="*/15 * * * *", jobTemplate=job)
        for hour in (1, 2):
            run = beside("Job", "batch/v1", f"{name}-2900000{hour}", **job["spec"])
            run["metadata"]["ownerReferences"] = [{"kind": "CronJob", "name": name, "controller": True}]
            yield run | {
                "status": {
                    "startTime": f"2026-06-01T0{hour}:00:00Z",
                    "completionTime": f"2026-06-01T0{hour}:{minutes}:00Z",
                }
            }

    write(tmp_path, {"jobs.yaml": text([*cron("slow", 16), *cron("quick", 10)])})
    assert trueup.json("scan", "--dump", "jobs.yaml").verdicts("constants/outgrown") == {
        f"shop/CronJob/{name}/{kind}": verdict
        for name, verdict in (("slow", "fail"), ("quick", "pass"))
        for kind in ("schedule", "job_deadline")
    }
