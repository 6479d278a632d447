import gzip
import io
import json
import sys
import tarfile
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import pytest
import yaml

from tests.lab.objects import booted_pod, deployment, probe
from tests.support import write
from trueup.collectors.cluster.dump.collect import collect_dump
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import DumpSpec
from trueup.demo.description import load_platform
from trueup.demo.dumps import dump
from trueup.errors import SourceError
from trueup.tables.spool import Spool

START = datetime(2026, 3, 1, 12, tzinfo=UTC)
SECRET = "hunter2-marker"


class Collected:
    def __init__(self, *paths, **options):
        with tempfile.TemporaryDirectory() as folder:
            spool = Spool(Path(folder, "rows"))
            self.out = Harvest(spool, datetime(2030, 1, 1, tzinfo=UTC))
            try:
                collect_dump(
                    DumpSpec(env="prod", paths=tuple(map(str, paths)), whole=True, **options), self.out
                )
            finally:
                files = spool.close()
            self.rows = defaultdict(list)
            for name, path in files.items():
                self.rows[name] = [json.loads(line) for line in path.read_bytes().splitlines()]
        self.coverage = {(row["kind"], row["namespace"]): row["items"] for row in self.rows["coverage"]}
        self.gaps = {Path(gap.path).name: gap.reason for gap in self.out.gaps}

    def column(self, table, name):
        return sorted(row[name] for row in self.rows[table])


@pytest.fixture
def collect(tmp_path, monkeypatch):
    """Write files and collect the folder, or just the paths named."""
    monkeypatch.chdir(tmp_path)

    def run(files, *paths, **options):
        write(tmp_path, files)
        return Collected(*(paths or ["."]), **options)

    return run


def app(name="api", namespace="shop", version="7", threshold=18):
    workload = deployment(name, namespace, startup=probe(1, 10, threshold))
    workload["metadata"] |= {"uid": name, "resourceVersion": version}
    workload["status"] = {"readyReplicas": 2}
    return [workload, booted_pod(workload, "a", START, 33), booted_pod(workload, "b", START, 35)]


def listed(items):
    return {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}


def typed(kind, items, **metadata):
    bare = [{key: item[key] for key in item if key not in ("kind", "apiVersion")} for item in items]
    version = "apps/v1" if kind == "Deployment" else "v1"
    return {"kind": f"{kind}List", "apiVersion": version, "metadata": metadata, "items": bare}


def as_json(*documents, **options):
    return "".join(json.dumps(document, indent=2, **options) + "\n" for document in documents).encode()


def as_yaml(*documents):
    return yaml.safe_dump_all(json.loads(json.dumps(documents))).encode()


def logs(text):
    where = b" logs for container app of pod shop/api ====\n"
    return b"==== START" + where + text + b"==== END" + where


def tar_of(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


APP = app()
JSON, YAML = as_json(listed(APP)), as_yaml(listed(APP))
TYPED = typed("Deployment", APP[:1]), typed("Pod", APP[1:])
NOISE = logs(b'{"kind": "Pod", "metadata": {"name": "x"\n\xff: [ no end of line')
FORMS = {
    "json": JSON,
    "yaml": YAML,
    "one line": json.dumps(listed(APP)).encode(),
    "array": as_json(APP),
    "yaml array": as_yaml(APP),
    "concatenated": as_json(*APP),
    "documents": b"---\n---\n" + as_yaml(*APP) + b"---\n",
    "flow yaml": b"---\n" + yaml.safe_dump(json.loads(JSON), default_flow_style=True).encode(),
    "appended yaml": b"".join(as_yaml(item) for item in APP),
    "typed lists": as_json(*TYPED),
    "kind after items": as_json(*TYPED, sort_keys=True),
    "typed yaml": as_yaml(*TYPED),
    "list of lists": as_json(listed(list(TYPED))),
    "cluster-info": as_json(TYPED[0]) + NOISE + NOISE + as_json(TYPED[1]) + NOISE,
    "cluster-info yaml": as_yaml(TYPED[0]) + NOISE + b"---\n" + as_yaml(TYPED[1]) + NOISE,
    "warnings": b"Warning: v1 Endpoints is deprecated\n" + JSON,
    "gzip": gzip.compress(YAML),
    "tar": tar_of({"bundle/a.json.gz": gzip.compress(JSON), "bundle/notes.txt": b"hello"}),
    "bom and crlf": b"\xef\xbb\xbf" + JSON.replace(b"\n", b"\r\n"),
    "powershell json": JSON.decode().replace("\n", "\r\n").encode("utf-16"),
    "powershell yaml": YAML.decode().replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(collect, form):
    found = collect({"dump": FORMS[form]}, "dump")
    assert found.column("workloads", "name") == ["api"]
    assert found.column("boots", "seconds") == [33, 35]
    assert found.out.captured_at == START + timedelta(seconds=35)
    assert not found.gaps


@pytest.mark.parametrize("form", ["json", "gzip", "tar"])
def test_standard_input(monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(FORMS[form]))))
    assert Collected("-").column("boots", "seconds") == [33, 35]


def test_a_given_capture_time_wins(collect):
    at = START + timedelta(days=1)
    assert collect({"a.json": JSON}, captured_at=at).out.captured_at == at


@pytest.mark.parametrize("order", [("a.json", "b.json"), ("b.json", "a.json")])
def test_the_newest_copy_of_an_object_wins(collect, order):
    files = {"a.json": as_json(listed(app(version="100", threshold=360))), "b.json": JSON}
    found = collect(files, *order)
    assert found.column("probes", "failure_threshold") == [360]
    assert found.coverage == {("Deployment", "shop"): 1, ("Pod", "shop"): 2}


def test_namespaces_filter_objects_and_coverage(collect):
    files = {"a.json": as_json(listed(APP + app("web", "front")))}
    found = collect(files, namespaces=("front",))
    assert found.column("workloads", "name") == ["web"]
    assert set(found.coverage) == {("Deployment", "front"), ("Pod", "front")}
    assert "nothing in namespace shpo" in str(collect(files, namespaces=("front", "shpo")).gaps)
    with pytest.raises(SourceError, match=r"nothing in namespace shpo\. It has front, shop"):
        collect(files, namespaces=("shpo",))


@pytest.mark.parametrize(
    ("documents", "kinds"),
    [
        pytest.param([listed(APP[1:])], {"Pod"}, id="pods say nothing of deployments"),
        pytest.param([APP[0]], set(), id="one object says nothing of others"),
        pytest.param([APP], set(), id="an array may be filtered"),
        pytest.param([listed(APP + app("web")[1:])], {"Pod"}, id="a pod's deployment is missing"),
        pytest.param([listed(APP + app("web")[:1])], {"Deployment"}, id="a deployment's pods are missing"),
        pytest.param([TYPED[0], typed("Pod", APP[1:], **{"continue": "x"})], {"Deployment"}, id="one page"),
    ],
)
def test_coverage_is_only_what_the_dump_shows(collect, documents, kinds):
    assert set(collect({"a.json": as_json(*documents)}).coverage) == {(kind, "shop") for kind in kinds}


def test_one_page_of_a_listing_is_a_gap(collect):
    page = typed("Pod", APP[1:], **{"continue": "x"})
    assert "one page" in collect({"a.json": as_json(page)}).gaps["a.json"]


def test_a_support_bundle(collect):
    longhorn_node = {"apiVersion": "longhorn.io/v1", "kind": "Node", "metadata": {"name": "n", "uid": "n"}}
    files = {
        "cluster-resources/pods/shop.json": as_json(TYPED[1]["items"]),
        "cluster-resources/pods/idle.json": as_json(typed("Pod", [])),
        "cluster-resources/pods/logs/shop/api.log": JSON[:200],
        "cluster-resources/pods-errors.json": b"null",
        "cluster-resources/custom-resources/longhorn.json": as_json(listed([longhorn_node])),
        "cluster-resources/endpoints/shop.json": b'{"kind": "EndpointsList", "items": [',
        "analysis.json": b'[{"name": "x", "kind": 3',
        "notes.txt": b"kind regards: me",
        "version.yaml": b"",
    }
    found = collect(files)
    assert found.coverage == {("Pod", "shop"): 2, ("Pod", "idle"): 0}
    assert not found.rows["unread"]
    denied = collect({"cluster-resources/deployments-errors.json": b'{"shop": "forbidden"}'})
    assert list(denied.gaps) == ["deployments-errors.json"]


def test_only_a_cluster_info_folder_names_the_namespace_of_an_empty_list(collect):
    files = {"shop/pods.json": as_json(TYPED[1]), "idle/pods.json": as_json(typed("Pod", []))}
    assert ("Pod", "idle") not in collect(files).coverage
    marked = collect({"idle/replication-controllers.json": as_json(typed("ReplicationController", []))})
    assert marked.coverage["Pod", "idle"] == 0


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("more.json", as_json(listed(app("web")))[:-60]),
        ("pods.json", b""),
        ("x.gz", gzip.compress(JSON)[:-20]),
    ],
)
def test_broken_cluster_data_in_a_folder_is_a_gap_and_gives_no_rows(collect, name, data):
    found = collect({"good.json": JSON, name: data})
    assert list(found.gaps) == [name]
    assert found.column("workloads", "name") == ["api"]


def test_manifests_in_a_folder_are_not_taken_as_live(collect):
    found = collect({"good.json": JSON, "web.yaml": as_yaml(deployment("web"))})
    assert found.column("workloads", "name") == ["api"]
    assert found.column("unread", "path") == ["web.yaml"]


SECRET_OBJECT = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"key": SECRET}}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
BAD = {
    "is cut short at line": JSON[: len(JSON) // 2],
    "is cut short before": YAML[: YAML.rindex(b"  status:")],
    "is cut short inside a container's logs": JSON + NOISE[:80],
    "damaged or truncated archive": FORMS["tar"][:200],
    "`kubectl describe` text": b"Name:         api\r\nNamespace:    shop\r\nPriority:     0\r\n",
    "is a table": b"NAME   READY   STATUS\napi    1/1     Running\n",
    "an error from kubectl": b"Error from server (Forbidden): pods is forbidden\n",
    "is empty": b"\n",
    "no Kubernetes objects": as_json(listed([])),
    "no workloads or pods, only Secret": as_json(listed([SECRET_OBJECT])),
    "manifests, not live objects": as_yaml(deployment("web")),
    "objects with no `kind`": as_json([{"metadata": {"name": "a", "uid": "u"}, "spec": {}}]),
    "aliases expand": BOMB.encode(),
    "nested too deeply": b"[" * 100_000,
    "YAML .*nest": b"a: " + b"[" * 100_000,
    r"not valid JSON \(line 2": b'{"items": [\n{"key": "' + SECRET.encode() + b'" "other": "long enough"}]}',
    r"not valid YAML \(line 2": b"a: 1\nkey: " + SECRET.encode() + b": x\n",
}


@pytest.mark.parametrize("reason", BAD)
def test_bad_input_names_the_file_the_cause_and_a_remedy(collect, reason):
    with pytest.raises(SourceError, match=f"^dump .*{reason}") as raised:
        collect({"dump": BAD[reason]}, "dump")
    assert raised.value.remedy
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize("start", [b'{"a": "', b'a: "'])
def test_an_endless_value_is_refused(collect, start):
    with pytest.raises(SourceError, match="more than 32 MB"):
        collect({"dump": gzip.compress(start + b"x" * (36 << 20), 1)}, "dump")


def test_an_empty_folder_and_a_missing_path(collect):
    with pytest.raises(SourceError, match="holds no Kubernetes objects"):
        collect({})
    with pytest.raises(SourceError, match=r"gone\.json does not exist"):
        collect({}, "gone.json")


def test_secrets_are_not_stored(collect):
    items = app()
    for pod in items[1:]:
        pod["spec"]["containers"][0] |= {"env": [{"name": "TOKEN", "value": SECRET}], "args": [SECRET]}
        pod["metadata"]["annotations"] = {"note": SECRET}
    found = collect({"a.json": as_json(listed([*items, SECRET_OBJECT]), typed("Secret", [SECRET_OBJECT]))})
    assert len(found.rows["boots"]) == 2
    assert SECRET not in json.dumps(found.rows)


@pytest.mark.parametrize(
    ("env", "usable", "starting"), [("prod", 50, 1), ("test", 17, 0), ("staging", 17, 0)]
)
def test_the_demo_dumps_show_the_described_boots(collect, env, usable, starting):
    platform = load_platform()
    assert dump(platform, env) == dump(platform, env)
    found = collect({"a.json": as_json(dump(platform, env))})
    backends = {service.name for service in platform.services}
    boots = [boot for boot in found.rows["boots"] if boot["workload"] in backends]
    seconds = [boot["seconds"] for boot in boots if boot["bound"] != "at_least" and not boot["excluded"]]
    assert (len(seconds), median(seconds)) == (usable, 33)
    assert sum(boot["bound"] == "at_least" and boot["seconds"] > 3000 for boot in boots) == starting
    assert timedelta(0) < platform.clock - found.out.captured_at < timedelta(minutes=5)
    assert {("Deployment", platform.namespace), ("Pod", platform.namespace)} <= set(found.coverage)
