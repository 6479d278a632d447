"""A real Argo CD syncs each layout, and trueup reads the same repository."""

import pytest

from tests.deployers.layouts import ARGO
from tests.deployers.scans import repository, scan, scans
from tests.lab.argo import ArgoCd


@pytest.fixture(scope="module")
def synced(tmp_path_factory, lab_path):
    folder = repository(tmp_path_factory.mktemp("deployers") / "repo", ARGO)
    with ArgoCd(tmp_path_factory.mktemp("argo")) as argo:
        for layout in ARGO:
            argo.cluster.kubectl("apply", "-f", folder / layout.name / "prod" / "application.yaml")
        argo.wait_until(
            lambda apps: all(app["status"]["sync"]["status"] == "Synced" for app in apps.values())
        )
        found = scans(folder, ARGO, argo.cluster.kubeconfig)
        argo.cluster.kubectl("-n", "globs", "delete", "service", "globs")
        argo.wait_until(lambda apps: apps["globs"]["status"]["sync"]["status"] == "OutOfSync")
        return found, scan(folder, argo.cluster.kubeconfig)


@pytest.mark.parametrize("layout", ARGO, ids=lambda layout: layout.name)
def test_a_clean_sync_has_no_drift_and_a_change_is_found_at_its_line(synced, layout):
    found, _ = synced
    found.assert_is_read_as_deployed(layout)
    assert (
        found.clean.verdicts("gitops/synced-but-not-applied")[f"argocd/Application/{layout.name}"] == "pass"
    )


def test_a_deleted_service_is_missing_though_argo_cd_stores_no_health_for_it(synced):
    _, after = synced
    (claim,) = (one for one in after.of("gitops/synced-but-not-applied") if one["verdict"] == "fail")
    assert claim["message"].endswith("1 of 3 resources are missing: Service/globs")
    assert after.verdicts("drift/object")["globs/Service/globs"] == "fail"
