"""What a real kubectl writes, through the command line."""

from datetime import UTC, datetime

import pytest

from tests.lab.objects import booted_pod, deployment, probe

START = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def namespace(cluster):
    name = cluster.new_namespace()
    api = deployment("api", name, startup=probe(30, 10, 360))
    cluster.apply(api, booted_pod(api, "a", START, 33), booted_pod(api, "b", START, 35))
    return name


@pytest.mark.parametrize(
    "command",
    [
        "get deployments,pods -o json",
        "get deployments,pods -o yaml --show-managed-fields",
        "cluster-info dump",
        "cluster-info dump -o yaml",
        "cluster-info dump --output-directory dump",
    ],
)
def test_kubectl_output_is_collected(trueup, cluster, namespace, command):
    printed = cluster.kubectl("-n", namespace, *command.split())
    whole = [] if "cluster-info" in command else ["--whole"]
    run = trueup(
        "collect", "--dump", "dump" if "directory" in command else "-", *whole, stdin=printed.encode()
    )
    assert run.status == 0, run.stdout + run.stderr
    assert trueup.sql("SELECT seconds FROM boots ORDER BY 1") == [{"seconds": 33}, {"seconds": 35}]
    covered = trueup.sql("SELECT kind, namespace, items FROM coverage WHERE items > 0")
    assert {"kind": "Deployment", "namespace": namespace, "items": 1} in covered


@pytest.mark.parametrize(
    ("command", "cause"), [("describe pods", "kubectl describe"), ("get pods", "a table")]
)
def test_text_for_people_fails_the_source(trueup, cluster, namespace, command, cause):
    printed = cluster.kubectl("-n", namespace, *command.split())
    report = trueup.json("scan", "--dump", "-", stdin=printed.encode())
    [source] = report.sources
    assert (report.status, source["status"]) == (3, "failed")
    assert cause in source["detail"]
