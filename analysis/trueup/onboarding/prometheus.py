"""Ask a Prometheus one small question at each endpoint that a scan uses."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from datetime import timedelta
from typing import Any

from trueup.collectors.prometheus.api import Answer, Api
from trueup.collectors.prometheus.connect import connect, open_session
from trueup.collectors.prometheus.failures import NotServed, Unanswered
from trueup.collectors.prometheus.measurements import asked_in, finite_vector
from trueup.collectors.prometheus.rules import loaded_rules
from trueup.config.sources import PrometheusSpec
from trueup.onboarding.trial import Trial, harvest_of
from trueup.parsers.promql import Unparseable

_PROXY_RULE = '{"apiGroups": [""], "resources": ["services/proxy"], "verbs": ["get"]} in a Role'


def try_prometheus(spec: PrometheusSpec, source: str) -> Iterator[Trial]:
    def attempt(what: str, ask: Callable[[], object], cost: str, required: bool = True) -> Trial:
        try:
            answer = ask()
            if isinstance(answer, Answer) and answer.doubt:
                raise answer.doubt
        except (Unanswered, Unparseable) as error:
            denied = isinstance(error, NotServed) and "HTTP 403" in error.message
            return Trial(
                source=source,
                what=what,
                status="missing" if denied else "failed",
                required=required,
                detail=str(error),
                grant=_grant(spec, what) if denied else None,
                costs=(cost,),
            )
        return Trial(source=source, what=what, required=required)

    with harvest_of() as out, connect(spec, out) as session:
        api = Api(session)
        yield (first := attempt("query", api.clock, "prometheus"))
        if first.blocks:
            return
        now = api.clock()
        yield attempt("metrics", lambda: _filled(api.names(now - timedelta(days=1), now)), "prometheus")
        with (
            open_session(spec.ruler, spec.cluster, spec.timeout_s)
            if spec.ruler
            else nullcontext(session) as ruler
        ):
            yield attempt("rules", lambda: loaded_rules(Api(ruler), spec.env), "alerts/*")
        yield attempt("targets", lambda: api.get("targets?state=active"), "metrics/silent-service", False)
        for expr in asked_in(spec.env, spec.error_queries):
            yield attempt(
                f"errors of a [[rollout]]: {expr}",
                lambda expr=expr: _filled(api.instant(finite_vector(expr), now)),  # type: ignore[misc]
                "rollout/drops-requests",
                required=False,
            )


def _filled(answer: Answer[Any]) -> Answer[Any]:
    if not answer.value:
        raise Unanswered("it has no series", "Check the server, its tenant and scope, and the query.")
    return answer


def _grant(spec: PrometheusSpec, what: str) -> str | None:
    if spec.cluster:
        return f"{_PROXY_RULE} in {spec.url.split('/')[1]}"
    if spec.settings and spec.settings.signing:
        return {"query": "aps:QueryMetrics", "metrics": "aps:GetLabels", "rules": "aps:ListRules"}.get(what)
    return None
