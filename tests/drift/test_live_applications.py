import time

from tests.drift.test_applied import application

GROUP = "argoproj.io"
ANYTHING = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
VERSION = {"name": "v1alpha1", "served": True, "storage": True, "schema": ANYTHING}
DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"applications.{GROUP}"},
    "spec": {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"plural": "applications", "kind": "Application"},
        "versions": [VERSION | {"subresources": {"status": {}}}],
    },
}


def test_applications_of_a_namespace_are_found_where_they_live(trueup, clone, cluster):
    cluster.apply(DEFINITION)
    path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/applications.{GROUP}"
    while len(cluster.request("GET", path)["status"].get("conditions") or ()) < 2:
        time.sleep(0.05)
    home, ours, theirs = (cluster.new_namespace() for _ in range(3))
    try:
        for namespace in (ours, theirs):
            app = application(clone, "a" * 40, destination={"name": "in-cluster", "namespace": namespace})
            cluster.apply(app | {"metadata": {"name": namespace, "namespace": home}})
        trueup("collect", "--cluster", "--kubeconfig", cluster.kubeconfig, "-n", ours)
    finally:
        cluster.request("DELETE", path)
    found = trueup.sql("SELECT namespace, name, sync_status FROM argo_apps")
    assert found == [{"namespace": home, "name": ours, "sync_status": "Synced"}]
