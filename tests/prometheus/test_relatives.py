"""Servers that cannot be installed here, played by a real Prometheus behind the quirk that each documents."""

import json

import pytest

from tests.prometheus.collecting import Collected
from trueup.config.prometheus import PrometheusSettings
from trueup.measures.alerts.windows import rate_windows

RULES = [
    "legacy_sessions > 1",
    "never_there > 1",
    *(f'{name}{{job="api"}} > 1' for name in ("up", "go_info", "go_threads", "queue_depth")),
]


def google(request, _answer):
    if "__name__=~" in request.text:
        error = {
            "status": "error",
            "errorType": "bad_data",
            "error": "=~ is an unsupported matchop for the __name__ label",
        }
        return 400, {}, json.dumps(error).encode()
    return None


def mimir(request, answer):
    """With -store.max-labels-query-length, a listing covers only the last days, and does not say so."""
    if "/label/__name__/values" in request.text:
        return (
            200,
            {},
            json.dumps(
                answer | {"data": [one for one in answer["data"] if one != "legacy_sessions"]}
            ).encode(),
        )
    return thanos(request, answer)


def thanos(request, _answer):
    if any(path in request.text for path in ("/alertmanagers", "/status/", "/targets", "/metadata")):
        return 404, {}, b"404 page not found"
    return None


@pytest.mark.parametrize("scope", [{}, {"job": "api"}])
@pytest.mark.parametrize("quirk", [google, mimir, thanos])
def test_a_quirk_changes_no_diagnosis(shop, proxy, quirk, scope):
    def read(url):
        found = Collected(url, RULES, settings=PrometheusSettings(url=url, scope=scope))
        assert not found.out.gaps
        counts = {row.name: row.series for row in found.rows.of("metrics")}
        return {rule: found.alerts()[rule].diagnosis for rule in RULES}, counts["go_info"]

    assert read(proxy(quirk)) == read(shop.url)


def test_the_ranges_of_version_3_are_read():
    assert [(one.seconds, one.step_s) for one in rate_windows("rate(x[5m*2]) > rate(y[1m:1m])")] == [
        (600, None),
        (60, 60),
    ]
