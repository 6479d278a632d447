"""Reaching real servers: credentials, TLS, signing, scopes and the service proxy."""

import hashlib
import hmac
import json
import subprocess
import threading
import time
from urllib.parse import parse_qsl, quote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lab.cluster import kubeconfig_of
from tests.lab.prometheus import History, Prometheus
from tests.prometheus.collecting import Collected
from tests.support import write
from trueup.config.prometheus import PrometheusSettings
from trueup.config.sources import ClusterSpec
from trueup.errors import SourceError
from trueup.measures.alerts.scope import scoped
from trueup.parsers.selectors import Matcher, selectors_in

SERVICE = "svc/monitoring/prometheus:9090"
PROXY = "/api/v1/namespaces/monitoring/services/prometheus:9090/proxy"
ODD = 'eu "1"\\'
FLEET_RULES = """
groups:
- name: fleet
  rules:
  - {alert: Shared, expr: only_us > 0}
  - {alert: Theirs, expr: 'up{cluster="us"} == 0'}
"""


def collect(url, rules=("lamp_on > 5",), cluster=None, **table):
    return Collected(url, rules, settings=PrometheusSettings(url=url, **table), cluster=cluster)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """A real server with two clusters, that wants a client certificate and a password."""
    folder = tmp_path_factory.mktemp("fleet")
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    tls = {"cert_file": cert, "key_file": key, "client_ca_file": cert}
    web = {
        "tls_server_config": tls | {"client_auth_type": "RequireAndVerifyClientCert"},
        "basic_auth_users": {"ann": "$2b$04$Td3QXFHwMxzL1XJ3JKoeR.d7ZetU0DBuXUu1ovvcZorLkvqj25SIe"},
    }
    write(folder, {"web.json": json.dumps(web), "password": "\ufeffhunter2\r\n".encode()})
    history = History().add("up", {"cluster": ODD}).add("up", {"cluster": "us"}).add("job:up:sum")
    history.add("only_us", {"cluster": "us"})
    server = Prometheus(folder / "server", history, rules={"fleet.yaml": FLEET_RULES})
    server.command.append(f"--web.config.file={folder / 'web.json'}")
    url, server.ready_url = (one.replace("http:", "https:") for one in (server.url, server.ready_url))
    server._session.verify, server._session.cert, server._session.auth = cert, (cert, key), ("ann", "hunter2")
    password = {"file": str(folder / "password")}
    with server:
        yield {"url": url, "ca": cert, "cert": cert, "key": key, "username": "ann", "password": password}


def test_a_scope_hides_the_other_clusters(fleet):
    rules = ["up", "only_us", "job:up:sum", 'up{cluster="us"}']
    everything, ours = collect(rules=rules, **fleet), collect(rules=rules, scope={"cluster": ODD}, **fleet)
    assert {everything.abilities()[rule] for rule in rules} == {"can_fire"}
    assert [ours.abilities()[rule] for rule in rules] == ["can_fire", "cannot_fire", "can_fire", "unknown"]
    assert [rule.name for rule in ours.rows.of("rules")] == ["Shared"]
    mistyped = collect(rules=rules, scope={"cluster": "nowhere"}, **fleet)
    assert set(mistyped.abilities().values()) == {"unknown"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"ca": None}, "TLS failed"),
        ({"cert": None, "key": None}, "TLS failed|connection failed"),
        ({"username": "bob"}, "credentials are missing, wrong"),
        ({"password": {"env": "TRUEUP_UNSET"}}, "empty or not set"),
        ({"ca": __file__}, "Cannot use the certificate"),
    ],
)
def test_each_missing_credential_is_named(fleet, change, words):
    with pytest.raises(SourceError, match=words):
        collect(**fleet | change)


def test_a_confirm_command_is_scoped_and_signs_in(fleet, trueup, tmp_path):
    plain = "\n".join(f"{name} = '{value}'" for name, value in fleet.items() if name != "password")
    table = f"{plain}\npassword.file = 'password'\nscope.cluster = '{ODD}'"
    write(tmp_path, {"password": "hunter2\n", "trueup.toml": f"repos = []\n[env.prod.prometheus]\n{table}"})
    report = trueup.json("scan", "--config", tmp_path / "trueup.toml", "--check", "alerts/cannot-fire")
    (finding,) = report.of("alerts/cannot-fire")
    assert "cluster=" in json.dumps(report.sources)
    assert "cluster=" in finding["confirm"]
    asked = subprocess.run(f"{finding['confirm']} --noproxy '*'", shell=True, capture_output=True, check=True)
    assert json.loads(asked.stdout)["data"]["result"] == []
    assert "hunter2" not in json.dumps(report.document)


def test_flags_send_a_token_and_tenant_and_keep_no_secret(proxy, trueup, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKEN", "t0ps3cret")
    seen = set()

    def meddle(request, answer):
        whole = "partial_response=false" in request.path
        seen.add((request.headers["Authorization"], request.headers["X-Scope-OrgID"], whole))
        return (403, {}, {"error": "t0ps3cret may not"}) if "/rules" in request.path else None

    flags = ["--prometheus-token-env", "TOKEN", "--prometheus-tenant", "shop"]
    run = trueup("collect", "--prometheus", proxy(meddle), *flags)
    assert seen == {("Bearer t0ps3cret", "shop", True)}
    shown = run.stdout + run.stderr + str(trueup.sql("FROM unread"))
    assert "*** may not" in shown
    assert "t0ps3cret" not in shown


def signature_of(request):
    """Signature Version 4, worked out from its specification."""
    fields = dict(part.strip().split("=") for part in request.headers["Authorization"][17:].split(","))
    scope, url = fields["Credential"].partition("/")[2], urlsplit(request.path)
    query = "&".join(sorted(f"{quote(k, '')}={quote(v, '')}" for k, v in parse_qsl(url.query, True)))
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in fields["SignedHeaders"].split(";"))
    body = hashlib.sha256(request.body or b"").hexdigest()
    canonical = "\n".join([request.command, url.path, query, headers, fields["SignedHeaders"], body])
    text = ["AWS4-HMAC-SHA256", request.headers["X-Amz-Date"], scope]
    key = b"AWS4secret-key"
    for part in (*scope.split("/"), "\n".join([*text, hashlib.sha256(canonical.encode()).hexdigest()])):
        key = hmac.digest(key, part.encode(), "sha256")
    return request.command, scope.partition("/")[2], key.hex() == fields["Signature"]


def test_requests_are_signed_for_amazon(proxy, monkeypatch, tmp_path):
    variables = {"ACCESS_KEY_ID": "AKID", "SECRET_ACCESS_KEY": "secret-key", "SESSION_TOKEN": "session"}
    variables |= {"EC2_METADATA_DISABLED": "true", "CONFIG_FILE": str(tmp_path / "none")}
    for name, value in variables.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    seen = set()
    url = proxy(lambda request, _answer: seen.add(signature_of(request)))
    collect(url, [f'lamp_on{{room="a {n}"}}' for n in range(40)], sigv4={"region": "eu-west-1"})
    assert seen == {(method, "eu-west-1/aps/aws4_request", True) for method in ("GET", "POST")}


def through(server, tmp_path):
    write(tmp_path, {"kubeconfig": json.dumps(kubeconfig_of({"server": server}, {"token": "kube-token"}))})
    return ClusterSpec(env="prod", context=None, kubeconfig=tmp_path / "kubeconfig")


def test_the_service_proxy_needs_no_port_forward(shop, stub, tmp_path, trueup):
    def api_server(request):
        assert (request.command, request.headers["Authorization"]) == ("GET", "Bearer kube-token")
        assert request.path.startswith(PROXY)
        real = shop._session.get(shop.url + request.path.removeprefix(PROXY))
        return real.status_code, {}, real.content

    kubeconfig = through(stub(api_server), tmp_path).kubeconfig
    report = trueup.json(
        "scan", "--prometheus", SERVICE, "--kubeconfig", kubeconfig, "--check", "alerts/cannot-fire"
    )
    commands = [one["confirm"] for one in report.of("alerts/cannot-fire") if one["verdict"] == "fail"]
    assert commands
    assert all(f"get --raw '{PROXY}/api/v1/query?query=" in command for command in commands)


def test_the_clusters_token_follows_no_redirect(stub, tmp_path):
    reached = []
    elsewhere = stub(lambda request: reached.append(request) or (200, {}, b""))
    with pytest.raises(SourceError, match="redirects to"):
        collect(SERVICE, cluster=through(stub(lambda _: (307, {"Location": elsewhere}, b"")), tmp_path))
    assert not reached


@pytest.mark.parametrize(
    ("status", "remedy"), [(403, "Grant `get` on services/proxy"), (404, "Check the service's name")]
)
def test_a_refusal_by_the_service_proxy_gets_the_clusters_remedy(stub, tmp_path, status, remedy):
    with pytest.raises(SourceError, match=remedy):
        collect(SERVICE, cluster=through(stub(lambda _: (status, {}, b"")), tmp_path))


def test_a_real_api_server_says_why_the_service_is_out_of_reach(cluster):
    with pytest.raises(SourceError, match=r'(services|endpoints) "prometheus" not found'):
        collect(SERVICE, cluster=ClusterSpec(env="prod", context=None, kubeconfig=cluster.kubeconfig))


def test_concurrency_is_bounded(proxy):
    lock, counts = threading.Lock(), [0]

    def meddle(_request, _answer):
        for step in (1, -1):
            with lock:
                counts.append(counts[-1] + step)
            time.sleep(0.02)

    collect(proxy(meddle), [f'lamp_on{{room!="{n}"}}' for n in range(800)], concurrency=2)
    assert max(counts) <= 2


@pytest.mark.parametrize(
    "table",
    [
        {"bearer": "the-token"},
        {"headers": {"Authorization": "Bearer x"}},
        {"tenant": "a\r\nb"},
        {"username": "ann"},
        {"url": "svc/a/../../secrets:1"},
        {"url": SERVICE, "bearer": {"env": "TOKEN"}},
    ],
)
def test_unsafe_or_incomplete_settings_are_refused(table):
    with pytest.raises(ValueError, match="Value error"):
        PrometheusSettings.model_validate({"url": "http://127.0.0.1:9"} | table)


LEAVES = ["up", "sum_total", 'a{b="}",}', "{__name__=~'a|b'}", "c offset 5m", "rate(d[5m] @ 100)", "info_e"]
SHAPES = [
    "sum by (job) ({}) or {}",
    "sum({}) without (job) unless({})",
    "(({}) > bool 1e3) * on(job) group_left(x) ({})",
    'label_replace({},"a","{{b}}","","") and # up\n {}',
    "max_over_time(({})[1h:5m]) / ignoring(a) group_right() ({})",
]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.recursive(
        st.sampled_from(LEAVES),
        lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
        max_leaves=5,
    ),
    st.text("ab\"'\\}é\n ", min_size=1),
)
def test_a_scope_reaches_every_selector(query, value):
    added = Matcher("cluster", "=", value)
    expected = {one.only([*one.matchers, added]) for one in selectors_in(query)}
    assert selectors_in(scoped(query, {"cluster": value})) == expected
