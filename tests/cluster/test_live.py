"""The collector against a real API server."""

import json
import select
import socket
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from tests.cluster.harvests import START, live
from tests.lab.objects import booted_pod, deployment, probe
from tests.lab.stand_in import listening
from trueup.collectors.cluster import api
from trueup.errors import SourceError

WORKLOADS = ["deployments", "statefulsets", "daemonsets", "cronjobs", "jobs"]


@pytest.fixture(scope="module")
def shop(cluster):
    namespace = cluster.new_namespace()
    workload = deployment("api", namespace, startup=probe(1, 10, 18))
    cluster.apply(workload, *(booted_pod(workload, name, START, 33) for name in "abcde"))
    return namespace


def test_every_page_is_read(cluster, shop, monkeypatch):
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    rows = live(cluster.kubeconfig, namespace=shop)
    assert rows["summary"] == "1 workload, 5 pods, 5 usable boots"
    assert {(boot["workload"], boot["seconds"]) for boot in rows["boots"]} == {("api", 33)}
    assert {"env": "prod", "kind": "Pod", "namespace": shop, "items": 5} in rows["coverage"]
    assert rows["unread"] == []


@pytest.mark.parametrize(("plural", "table"), [("pods", "pods"), ("deployments", "workloads")])
def test_expired_pages_are_discarded_and_listed_again(cluster, monkeypatch, plural, table):
    monkeypatch.setattr(api, "PAGE_SIZE", 1)
    namespace = cluster.new_namespace()
    workloads = [deployment(name, namespace, readiness=probe()) for name in "abcd"]
    cluster.apply(*workloads, *(booted_pod(workload, "x", START, 9) for workload in workloads))
    first_pages = []

    def expire_after_the_first_page(doing):
        if doing == f"listing {plural}: 1":
            first_pages.append(doing)
            if len(first_pages) == 1:
                name = "a" if plural == "deployments" else "a-5d8f7c9b64-x"
                cluster.kubectl("-n", namespace, "delete", plural, name, "--wait=false")
                cluster.expire_list_pages()

    rows = live(cluster.kubeconfig, namespace=namespace, progress=expire_after_the_first_page)
    assert len(first_pages) == 2
    assert [row.get("workload") or row["name"] for row in rows[table]] == ["b", "c", "d"]
    assert not rows["gaps"]


@pytest.mark.parametrize("named", [True, False])
def test_rights_in_one_namespace_suffice(cluster, shop, named):
    kubeconfig = cluster.restricted([*WORKLOADS, "pods"], namespace=shop, context_namespace=shop)
    rows = live(kubeconfig, namespace=shop if named else None)
    assert not rows["gaps"] and len(rows["boots"]) == 5
    # A kind that the cluster does not serve is absent from every namespace.
    assert {row["namespace"] for row in rows["coverage"] if row["items"] or row["kind"] == "Pod"} == {shop}
    assert {"nodes", "events"} <= {row["path"] for row in rows["unread"]}
    assert rows["summary"].endswith("boots" if named else f"in namespace {shop} only")


def test_a_context_namespace_does_not_narrow_a_user_who_may_see_more(cluster, shop):
    rows = live(cluster.restricted([*WORKLOADS, "pods"], context_namespace="default"))
    assert shop in {row["namespace"] for row in rows["pods"]}
    assert not rows["gaps"]


def test_denied_pods_are_a_gap_with_the_command_that_confirms_it(cluster, shop):
    rows = live(cluster.restricted(WORKLOADS, namespace=shop), namespace=shop)
    assert list(rows["gaps"]) == ["pods"]
    assert f"--context lab auth can-i list pods -n {shop}" in rows["gaps"]["pods"]
    assert "Pod" not in {row["kind"] for row in rows["coverage"]}
    assert len(rows["workloads"]) == 1


def test_denied_workloads_are_gaps_and_pods_still_give_boots(cluster, shop):
    rows = live(cluster.restricted(["pods"], namespace=shop), namespace=shop)
    assert list(rows["gaps"]) == WORKLOADS
    assert {boot["workload"] for boot in rows["boots"]} == {"api"}


def test_a_missing_namespace_is_never_an_empty_success(cluster):
    with pytest.raises(SourceError, match="namespace shpo does not exist"):
        live(cluster.kubeconfig, namespace="shpo")
    may_not_ask = cluster.restricted([*WORKLOADS, "pods"])
    assert "may not exist" in live(may_not_ask, namespace="shpo")["gaps"]["shpo"]
    assert not live(cluster.kubeconfig, namespace=cluster.new_namespace())["gaps"]


def test_expired_credentials_say_to_log_in(cluster):
    with pytest.raises(SourceError, match=r"\(401\).*Log in again") as raised:
        live(cluster.write_kubeconfig({"token": "hunter2"}))
    assert "hunter2" not in str(raised.value)


def test_a_credential_plugin_is_run_and_the_kubeconfig_left_alone(cluster, shop):
    token = json.loads(cluster.kubeconfig.read_text())["users"][0]["user"]["token"]
    plugin = {
        "command": sys.executable,
        "args": ["-c", "import os; print(os.environ['ANSWER'])"],
        "env": [{"name": "ANSWER", "value": json.dumps({"status": {"token": token}})}],
    }
    kubeconfig = cluster.write_kubeconfig({"exec": plugin})
    before = kubeconfig.read_bytes()
    assert len(live(kubeconfig, namespace=shop)["pods"]) == 5
    assert kubeconfig.read_bytes() == before


def test_the_kubeconfig_may_ask_to_act_as_another_user(cluster, shop):
    admin = json.loads(cluster.kubeconfig.read_text())["users"][0]["user"]
    assert "pods" in live(cluster.write_kubeconfig(admin | {"as": "nobody"}), namespace=shop)["gaps"]


def test_a_socks_proxy_is_used_and_resolves_the_name(cluster, shop):
    port, asked = urlsplit(cluster.url).port, []

    def socks5(client, _address, _server):
        client.recv(256)
        client.sendall(b"\x05\x00")
        asked.append(client.recv(256)[5:-2])
        with socket.create_connection(("127.0.0.1", port)) as upstream, suppress(OSError):
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            other = {client: upstream, upstream: client}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    settings = json.loads(cluster.kubeconfig.read_text())
    kubeconfig = cluster.write_kubeconfig(settings["users"][0]["user"])
    with listening(socks5) as proxy:
        settings["clusters"][0]["cluster"] |= {
            "server": f"https://localhost:{port}",
            "tls-server-name": "127.0.0.1",
            "proxy-url": f"socks5://127.0.0.1:{proxy}",
        }
        kubeconfig.write_text(json.dumps(settings))
        assert len(live(kubeconfig, namespace=shop)["pods"]) == 5
    assert set(asked) == {b"localhost"}
