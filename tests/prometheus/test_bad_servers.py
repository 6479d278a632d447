"""Servers that are down, slow, guarded or only half able to answer."""

import base64
import time

import pytest

from tests.lab.prometheus import Prometheus
from tests.lab.servers import free_ports
from tests.prometheus.collecting import Collected
from trueup.collectors.prometheus import metrics, session
from trueup.config.prometheus import PrometheusSettings
from trueup.errors import SourceError

PRESENT, WRONG, MISSING = RULES = ("lamp_on > 5", 'lamp_on{room="z"}', "gone_total > 0")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(session, "_PAUSES_S", (0, 0))


def with_secrets(url):
    return url.replace("://", "://ann:hunter%402@") + "/?token=s3cr3t"


def refusal(url, **options):
    with pytest.raises(SourceError) as caught:
        Collected(url, RULES, **options)
    assert caught.value.remedy
    assert not any(secret in str(caught.value) for secret in ("ann:", "hunter", "s3cr3t"))
    return str(caught.value)


def verdicts(collected):
    return tuple(map(collected.abilities().get, RULES))


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((401, {}, b"no"), "credentials are missing, wrong or expired"),
        ((403, {}, {"error": "bad password hunter@2 or s3cr3t"}), "denied"),
        ((404, {}, b"404 page not found"), "Check the URL's path"),
        ((200, {}, b"<html>Sign in</html>"), "login page"),
        ((200, {}, b'{"status":"success","data":{"resu'), "cut short"),
        ((200, {}, b"[" * 100_000), "not from the Prometheus API"),
        ((200, {}, {"status": "success", "data": []}), "structure"),
        ((302, {"Location": "/login?next=s3cr3t"}, b""), "redirects to /login"),
        ((429, {"Retry-After": "3600"}, b""), "rate-limited"),
        ((503, {}, b"starting"), "HTTP 503"),
    ],
)
def test_a_server_that_does_not_answer_is_an_error_with_a_remedy(stub, reply, words):
    assert words in refusal(with_secrets(stub(lambda _request: reply)))


def test_a_closed_port():
    assert "Connection refused" in refusal(with_secrets(f"http://127.0.0.1:{free_ports(1)[0]}"))


def test_https_to_a_plain_server(shop):
    assert "TLS failed" in refusal(shop.url.replace("http:", "https:"))


@pytest.mark.parametrize(
    "url", ["", "ftp://ann:hunter2@127.0.0.1:9", "http://ann:hunter/2@127.0.0.1:9", "http://["]
)
def test_a_malformed_url_is_not_repeated(url):
    assert "not an http or https address" in refusal(url)


@pytest.mark.parametrize("drip", [b"", b" "])
def test_a_server_that_hangs_or_drips_is_given_up_on(stub, drip):
    def respond(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        for _ in range(20):
            request.wfile.write(drip)
            time.sleep(0.05)

    assert "no answer within 0.2 s" in refusal(stub(respond), timeout_s=0.2)


def test_an_oversized_answer_is_refused(stub, monkeypatch):
    monkeypatch.setattr(session, "MAX_ANSWER_BYTES", 2**20)
    assert "larger than 1 MB" in refusal(stub(lambda _request: (200, {}, b" " * 2**21)))


def test_credentials_in_the_url_are_sent_and_never_stored(proxy):
    expected = "Basic " + base64.b64encode(b"ann:hunter@2").decode()

    def guard(request, answer):
        if request.headers["Authorization"] != expected or "token=s3cr3t" not in request.path:
            return 401, {}, b""
        if "/rules" in request.path:
            return 200, {}, answer | {"warnings": ["cannot reach http://ann:hunter2@ruler/x?token=s3cr3t"]}
        return None

    collected = Collected(with_secrets(proxy(guard)), RULES)
    assert verdicts(collected) == ("can_fire", "cannot_fire", "cannot_fire")
    assert "ruler" in repr(collected.rows)
    assert not any(secret in repr(collected.rows) for secret in ("hunter", "s3cr3t"))


@pytest.mark.parametrize("suffix", ["/", "/graph?g0.expr=up", "/api/v1/query"])
def test_a_url_copied_from_the_browser_works(shop, suffix):
    assert Collected(shop.url.removeprefix("http://") + suffix, RULES).out.gaps == []


def test_with_warnings_what_was_seen_counts_and_what_was_not_is_unknown(proxy):
    collected = Collected(proxy(lambda _, answer: (200, {}, answer | {"warnings": ["store down"]})), RULES)
    assert verdicts(collected) == ("can_fire", "unknown", "unknown")
    assert "store down" in collected.alerts()[MISSING].explanation
    assert collected.out.gaps


def test_a_failed_look_back_leaves_only_its_selectors_unknown(proxy):
    def fail(request, _):
        return "last_over_time" in request.text and "room" in request.text and (500, {}, b"")

    collected = Collected(proxy(fail), RULES)
    assert verdicts(collected) == ("can_fire", "unknown", "cannot_fire")
    assert collected.out.gaps


def test_a_server_that_starts_rate_limiting_is_soon_left_alone(proxy):
    limited = []

    def limit(request, _answer):
        if "label_replace" in request.text or limited:
            limited.append(request.path)
            return 429, {}, b""
        return None

    collected = Collected(proxy(limit), [f'lamp_on{{room="{n}"}}' for n in range(1000)])
    assert {row.ability for row in collected.alerts().values() if row.is_declared} == {"unknown"}
    assert "rate-limited" in collected.out.gaps[0].reason
    assert len(limited) == 6


def test_one_429_is_retried(proxy):
    replies = [(429, {"Retry-After": "0"}, b"")]
    assert Collected(proxy(lambda *_: replies and replies.pop()), RULES).out.gaps == []


def test_status_endpoints_are_optional_but_rules_are_not(proxy):
    def bare(request, _answer):
        return any(part in request.path for part in ("status", "metadata", "rules")) and (404, {}, b"")

    collected = Collected(proxy(bare), RULES)
    assert verdicts(collected) == ("can_fire", "cannot_fire", "cannot_fire")
    assert [gap.path for gap in collected.out.gaps] == ["rules"]


def test_a_proxy_that_allows_only_get_is_asked_in_smaller_batches(proxy):
    rules = [f'lamp_on{{room!="{n}"}}' for n in range(60)]
    collected = Collected(proxy(lambda request, _: request.command == "POST" and (405, {}, b"")), rules)
    assert {collected.alerts()[rule].ability for rule in rules[::20]} == {"can_fire"}
    assert collected.out.gaps == []


def test_selectors_are_batched_and_only_misses_are_searched_for_in_the_past(proxy):
    asked = []
    rules = [f'{name}{{room!="{n}"}}' for n in range(500) for name in ("lamp_on", "gone_total")]
    Collected(proxy(lambda request, _: asked.append(request.text)), [*rules, "legacy_sessions"])
    assert len(asked) <= 30
    assert sum(text.count("gone_total") for text in asked) == 1
    look_backs = [text for text in asked if "query_range" in text]
    assert sum("legacy_sessions" in text for text in look_backs) == 1
    assert not any("lamp_on" in text for text in look_backs)


def test_a_spent_budget_leaves_the_rest_unknown(shop):
    collected = Collected(shop.url, RULES, settings=PrometheusSettings(url=shop.url, max_requests=3))
    assert verdicts(collected)[:2] == ("unknown", "unknown")
    assert "budget" in collected.out.gaps[0].reason


def test_a_large_server_is_not_asked_to_count_every_series(shop, monkeypatch):
    monkeypatch.setattr(metrics, "MAX_SERIES_COUNTED", 0)
    counted = {row.name for row in Collected(shop.url).rows.of("metrics") if row.series is not None}
    assert "cart_items_new" in counted
    assert "process_open_fds" not in counted


def test_an_empty_server_proves_nothing(tmp_path):
    with Prometheus(tmp_path) as empty:
        collected = Collected(empty.url, RULES)
    assert set(verdicts(collected)) == {"unknown"}
    assert "holds no series" in collected.out.gaps[0].reason
