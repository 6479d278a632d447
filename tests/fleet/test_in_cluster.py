"""Two CronJobs, each with only its service account, push to one place, and a laptop pulls."""

import json
from pathlib import Path

from kubernetes.config import incluster_config

from tests.lab.objects import deployment
from trueup.collectors.runtime import own_cluster


def test_two_clusters_with_no_context_stay_two_sources(trueup, cluster, monkeypatch):
    namespace, kubeconfig = cluster.new_namespace(), json.loads(cluster.kubeconfig.read_text())
    authority = Path(kubeconfig["clusters"][0]["cluster"]["certificate-authority"]).read_text()
    Path("token").write_text(kubeconfig["users"][0]["user"]["token"])
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", cluster.url.rpartition(":")[2])
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", "token")
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", "ca.crt")
    monkeypatch.setattr(own_cluster, "AUTHORITY", Path("ca.crt"))
    # One server plays both, with the same address and environment; only the authority's file differs.
    for name in ("east", "west"):
        Path("ca.crt").write_text(f"# {name}\n{authority}")
        cluster.apply(deployment(name, namespace))
        collected = trueup("collect", "--cluster", "-n", namespace, "--env", "prod", "--store", name)
        assert collected.status == 0, collected.stderr
        assert trueup("snapshots", "push", "shared", "--store", name).status == 0

    pulled = trueup("snapshots", "pull", "shared")
    seen = trueup.sql("SELECT source, list(name ORDER BY name) AS names FROM workloads GROUP BY 1 ORDER BY 2")
    assert [row["names"] for row in seen] == [["east"], ["east", "west"]]
    assert "are all environment `prod`" in pulled.stderr

    trueup("snapshots", "forget", seen[0]["source"])
    assert trueup.sql("SELECT source FROM sources") == [{"source": seen[1]["source"]}]
    assert not trueup("snapshots", "pull", "shared").stderr
