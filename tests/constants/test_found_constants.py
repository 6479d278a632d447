import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import git, write
from trueup.collectors.constants import versions
from trueup.collectors.constants.comments import WITHHELD
from trueup.collectors.constants.names import classify, default_unit
from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.find_constants import Constants
from trueup.collectors.repo.layout import Layout
from trueup.tables.constants import FoundConstant
from trueup.units import SECONDS_IN, parse_quantity

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
amounts = st.integers(0, 10**6)


def everything(folder):
    checkout = Checkout(folder, ["Deployment"])
    return Constants(checkout, Layout(checkout.paths), "shop").dated()


def found(folder, *columns):
    rows = [row for row in everything(folder) if isinstance(row, FoundConstant)]
    return {row.name: tuple(getattr(row, column) for column in columns) for row in rows}


@seeded
@given(amounts, st.sampled_from(list(SECONDS_IN)))
def test_a_written_unit_wins_and_a_bare_number_has_none(amount, unit):
    assert parse_quantity(f"{amount}{unit}", "h").seconds == pytest.approx(amount * SECONDS_IN[unit])
    assert parse_quantity(str(amount)).seconds is None


@seeded
@given(amounts, amounts, amounts)
def test_iso_and_go_durations_agree(h, m, s):
    iso, go = parse_quantity(f"PT{h}H{m}M{s}S"), parse_quantity(f"{h}h{m}m{s}s")
    assert iso.seconds == go.seconds == h * 3600 + m * 60 + s


@seeded
@given(amounts, st.sampled_from(["Mi", "M", "GB", ".2.3", "x", "-1", " apples"]))
def test_sizes_and_versions_are_not_quantities(amount, suffix):
    assert parse_quantity(f"{amount}{suffix}") is None


@pytest.mark.parametrize(
    ("name", "kind", "unit"),
    [
        ("timeoutMs", "timeout", "ms"),
        ("REQUEST_TIMEOUT", "timeout", None),
        ("TIMEOUT_MIN", "timeout", None),
        ("TOKEN_TTL_SECONDS", "ttl", "s"),
        ("kafka.max.poll.interval.ms", "interval", "ms"),
        ("spring.datasource.hikari.connection-timeout", "timeout", "ms"),
        ("resilience4j.circuitbreaker.instances.a.permittedNumberOfCallsInHalfOpenState", "breaker", "count"),
        ("RETRY_DELAY", "retry", None),
        ("RETRY_TOKEN", None, None),
        ("retry.status-code", None, None),
        ("server.port", None, None),
    ],
)
def test_names(name, kind, unit):
    assert (classify(name), kind and default_unit(name, kind)) == (kind, unit)


def test_manifests_patches_and_rules(tmp_path):
    files = {
        "base/api.yaml": """
            kind: Deployment
            metadata: {name: api}
            spec:
              template:
                spec:
                  containers:
                    - name: app
                      env:
                        # measured 2026-05-14: 2s p99
                        - name: DB_TIMEOUT_MS
                          value: "5000"
                        - {name: PORT, value: "8080"}
            """,
        "overlays/prod/kustomization.yaml": """
            patches:
              - target: {name: api}
                patch: |-
                  - op: replace
                    path: /spec/template/spec/containers/0/startupProbe/failureThreshold
                    value: 360  # ask Sam
            """,
        "rules.yaml": """
            groups:
              - rules:
                  - alert: Slow
                    expr: |
                      latency{a=">7"}
                        > 0.5 and up > 0
                    for: 10m
            """,
        "chart/values-staging.yaml": "autoscaling: {maxReplicas: 9}\nimage: {tag: 3}\n",
        ".github/workflows/values.yaml": "timeout-minutes: 5\n",
    }
    assert found(write(tmp_path, files), "line", "value", "unit", "env", "workload", "comment") == {
        "DB_TIMEOUT_MS": (11, 5000, "ms", None, "api", "measured 2026-05-14: 2s p99"),
        "startupProbe.failureThreshold": (6, 360, "count", "prod", "api", None),
        "Slow.threshold": (6, 0.5, None, None, None, None),
        "Slow.for": (7, 10, "m", None, None, None),
        "autoscaling.maxReplicas": (1, 9, "count", "staging", None, None),
    }


def test_spring_profiles_and_secrets(tmp_path):
    files = {
        "orders/src/main/resources/application.yml": """
            version: @project.version@
            ---
            spring.config.activate.on-profile: prod
            cache:
              ttl: ${TTL:PT5M}
            """,
        "orders/src/main/resources/application-qa.properties": b"\xef\xbb\xbf# trueup: password=hunter2\r\n"
        b"http.timeout = 3s\r\n# measured 2026-01-01: 1\r\ndb.password=123456\r\n",
    }
    assert found(write(tmp_path, files), "line", "seconds", "env", "service", "comment") == {
        "cache.ttl": (5, 300, "prod", "orders", None),
        "http.timeout": (2, 3, "qa", "orders", WITHHELD),
    }


def test_terraform(tmp_path):
    files = {
        "main.tf": """
            variable "poll_interval" { default = "30s" }
            locals { db = { pool_size = 20, port = 5432 } }
            resource "aws_lambda_function" "mail" {
              timeout = 15
              retries = var.retries
            }
            """,
        "prod.tfvars": "max_retries = 4",
        "broken.tf": "}}} = {",
    }
    assert found(write(tmp_path, files), "line", "value", "unit", "env") == {
        "var.poll_interval": (1, 30, "s", None),
        "local.db.pool_size": (2, 20, "count", None),
        "aws_lambda_function.mail.timeout": (4, 15, "s", None),
        "var.max_retries": (1, 4, "count", "prod"),
    }
    assert everything(tmp_path)[-1].reason == "its constants are not read: line 1: not valid HCL"


def test_a_template_of_values_is_not_called_broken(tmp_path):
    files = {"a/values.yaml": "a: 1\n%{ if traced }\ntimeout: 3s\n%{ endif }\n", "b/values.yaml": "a: [1"}
    template, broken = (row.reason for row in everything(write(tmp_path, files)))
    assert ("it is a template" in template, "Mend" in template, "Mend" in broken) == (True, False, True)


def dated(day):
    return dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"2026-05-{day:02}T12:00:00Z")


def days(folder):
    return {name: at.day if at else how for name, (at, how) in found(folder, "set_at", "dating").items()}


def test_only_a_change_of_value_sets_the_date(tmp_path, monkeypatch):
    repo = write(tmp_path / "repo", {"values.yaml": "db: {timeout: 60s, retries: 3}\n"})
    assert set(days(repo).values()) == {"no_git"}
    git(repo, "init")
    assert set(days(repo).values()) == {"uncommitted"}
    tidy = "db:\n    retries: 5  # more\n    timeout: 1m\n"
    for day, text in enumerate(
        ["db: {timeout: 60s, retries: 3}", "db: {timeout: 60s, retries: 5}", "[", tidy], 1
    ):
        write(repo, {"values.yaml": text})
        git(repo, "add", ".")
        git(repo, "commit", "-m", "Edit", **dated(day))
    (repo / "chart").mkdir()
    git(repo, "mv", "values.yaml", "chart/")
    git(repo, "commit", "-m", "Move", **dated(9))
    assert days(repo) == days(repo / "chart") == {"db.timeout": 1, "db.retries": 2}

    git(tmp_path, "clone", "--depth=1", repo.as_uri(), "shallow")
    assert set(days(tmp_path / "shallow").values()) == {"shallow"}
    write(repo, {"chart/values.yaml": tidy.replace("5", "6")})
    assert days(repo) == {"db.timeout": 1, "db.retries": "uncommitted"}
    monkeypatch.setattr(versions, "MAX_COMMITS", 2)
    assert days(repo)["db.timeout"] == "older"


def test_the_demo_set_360_on_the_14th_of_may(trueup, demo_store):
    query = """
        SELECT DISTINCT strftime(c.set_at, '%Y-%m-%d') AS day
        FROM probe_settings p LEFT JOIN found_constants c USING (repo, path, line)
        WHERE p.field = 'failureThreshold' AND p.value = '360'
    """
    assert trueup.sql(query, "--store", demo_store) == [{"day": "2026-05-14"}]
