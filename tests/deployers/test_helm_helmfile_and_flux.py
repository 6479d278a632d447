"""The real programs deploy each layout into a real API server, and trueup reads the same repository."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.deployers.layouts import CONFIG, FLUX, HELM, HELMFILE
from tests.deployers.scans import repository, scans
from tests.lab.cluster import Cluster
from tests.lab.programs import program
from tests.support import write

LAYOUTS = [*HELM, *HELMFILE, *FLUX]


@pytest.fixture(scope="module")
def deployed(tmp_path_factory, lab_path):
    top = write(tmp_path_factory.mktemp("deployers"), {"trueup.toml": CONFIG})
    folder = repository(top / "repo", LAYOUTS)
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:

        def deploy(layout):
            (scratch := top / layout.name).mkdir()
            path = os.pathsep.join(map(str, (lab_path, program("helmfile").parent, os.environ["PATH"])))
            env = {"PATH": path, "HOME": scratch, "TMPDIR": scratch, "KUBECONFIG": cluster.kubeconfig}
            env |= {"HELMFILE_UPGRADE_NOTICE_DISABLED": "true", **layout.variables}
            command = layout.fill(layout.deploy)
            done = subprocess.run(
                command, shell=True, cwd=folder / layout.name, env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, (layout.name, done.stderr)

        cluster.apply(
            *({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": one.name}} for one in LAYOUTS)
        )
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(deploy, LAYOUTS))
        return scans(folder, LAYOUTS, cluster.kubeconfig, "--config", top / "trueup.toml")


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.name)
def test_a_clean_deploy_has_no_drift_and_a_change_is_found_at_its_line(deployed, layout):
    deployed.assert_is_read_as_deployed(layout)


def test_nothing_else_is_declared_or_unread(deployed):
    assert [
        (one["subject"], one["message"]) for one in deployed.clean.results if one["verdict"] != "pass"
    ] == []
    assert deployed.clean.status == 0
