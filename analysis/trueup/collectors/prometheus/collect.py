"""Collect one Prometheus source."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress

from trueup.collectors.prometheus.api import Answer, Api
from trueup.collectors.prometheus.connect import connect, open_session
from trueup.collectors.prometheus.error_series import read_error_series
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.firings import read_firings
from trueup.collectors.prometheus.joins import read_joins
from trueup.collectors.prometheus.lags import read_lags
from trueup.collectors.prometheus.lookups import Lookups
from trueup.collectors.prometheus.measurements import read_measurements
from trueup.collectors.prometheus.metrics import read_metrics
from trueup.collectors.prometheus.pending import read_pending
from trueup.collectors.prometheus.pod_starts import read_application_starts, read_pod_starts
from trueup.collectors.prometheus.recording import Replay
from trueup.collectors.prometheus.rules import loaded_rules
from trueup.collectors.prometheus.series_labels import read_series_labels
from trueup.collectors.prometheus.setup import read_config, read_sender, scrape_pools
from trueup.collectors.prometheus.targets import read_targets
from trueup.collectors.prometheus.usage import read_usage
from trueup.collectors.prometheus.window import LOOKBACK, Window, read_history
from trueup.collectors.runtime.harvest import ExpressionRequest, Harvest, LabelRequest, Request
from trueup.config.sources import PrometheusSpec
from trueup.errors import SourceError
from trueup.measures.environments.names import usual_spelling
from trueup.parsers.matchers import parse_matchers
from trueup.parsers.promql import Unparseable
from trueup.parsers.selectors import Selector, selectors_in
from trueup.tables.rules import Rule
from trueup.tables.sources import Coverage, Unread


def collect_prometheus(spec: PrometheusSpec, requests: Collection[Request], out: Harvest) -> None:
    own = [one for one in requests if one.env is None or usual_spelling(one.env) == usual_spelling(spec.env)]
    if spec.recording:
        with Replay(spec.recording) as replay:
            read_server(Api(replay), Window(spec.env, replay.captured_at), own, out, spec)
        return
    with ExitStack() as sessions:
        api, ruler = Api(sessions.enter_context(connect(spec, out))), None
        if spec.ruler:
            ruler = Api(sessions.enter_context(open_session(spec.ruler, spec.cluster, spec.timeout_s)))
            ruler.scope = api.scope
        out.progress("connecting")
        try:
            now = api.clock()
        except Unanswered as error:
            raise SourceError(
                f"Cannot read Prometheus at {api.address}: {error.message}", error.remedy
            ) from None
        read_server(api, Window(spec.env, now), own, out, spec, ruler)


def read_server(
    api: Api,
    window: Window,
    requests: Collection[Request],
    out: Harvest,
    spec: PrometheusSpec,
    ruler: Api | None = None,
) -> None:
    """Read a server that is known to answer. Whatever fails from here on makes the source partial."""
    out.progress("listing metrics and rules")
    names = _metric_names(api, window, out)
    rules = _rules(ruler or api, window.env, out)
    declared = [one.expr for one in requests if isinstance(one, ExpressionRequest)]
    expressions = [*declared, *(rule.expr for rule in rules)]
    selectors = _selectors(expressions)

    lookups = Lookups(api, window, None if names.doubt else set(names.value), out.progress)
    if names.value or names.doubt:
        lookups.resolve(selectors)
    else:
        # More likely the wrong tenant, or a server that has just started, than a platform of dead alerts.
        empty = Unanswered(
            f"the server holds no series from the last {LOOKBACK.days} days",
            "Check that it is the right server and tenant, and that it has scraped its targets.",
        )
        _gap(out, window.env, "metrics", empty)
        lookups.give_up(selectors, empty)
    out.extend(lookups.rows.values())
    out.extend(lookups.label_values())
    out.extend(read_joins(api, window, expressions, lookups.rows))
    for reason, count in Counter(map(str, lookups.failures)).most_common(3):
        out.add(Unread(env=window.env, path=f"{count:,} selectors", reason=reason, gap=True))

    history = read_history(api, window)
    out.add(history)
    out.progress("reading targets and firings")
    config = read_config(api)
    out.extend(scrape_pools(api, window, config, read_targets(api, window, out)))
    sender = read_sender(ruler or api, window.env, None if ruler else config)
    if any(rule.kind == "alert" for rule in rules):
        out.add(sender)
    if (fired := read_firings(api, window, rules, out)) is not None:
        out.extend(read_pending(api, window, rules, fired))
    routed = {one.label for one in requests if isinstance(one, LabelRequest)}
    routed |= {one.label for text in sender.dropped_when for one in parse_matchers(text)}
    out.extend(read_series_labels(api, window, expressions, set(lookups.having("present")), routed))
    read_metrics(api, window, names.value, lookups, out)
    out.summary = f"{len(names.value):,} metrics, {len(rules):,} rules, {len(selectors):,} selectors"
    read_measurements(api, window, spec.measurements, out)
    read_error_series(api, window, spec.error_queries, out)
    out.extend(read_lags(api, window, names.value))
    read_application_starts(api, window, set(names.value), out)
    # Last, so that they spend only what the rest has left of the budget.
    read_usage(api, window, spec.catalogue, set(names.value), history.oldest_sample_at, out)
    if starts := read_pod_starts(api, window, set(names.value), history.oldest_sample_at, out):
        out.summary += f", {starts:,} container starts"


def _metric_names(api: Api, window: Window, out: Harvest) -> Answer[list[str]]:
    try:
        names = api.names(window.start, window.end)
    except Unanswered as error:
        names = Answer([], error)
    _note_listing(out, window.env, "metrics", len(names.value), names.doubt)
    return names


def _rules(api: Api, env: str, out: Harvest) -> list[Rule]:
    try:
        rules = loaded_rules(api, env)
    except Unanswered as error:
        rules = Answer([], Unanswered(f"{error.message}, at {api.address}", error.remedy))
    _note_listing(out, env, "rules", len(rules.value), rules.doubt)
    out.extend(rules.value)
    return rules.value


def _note_listing(out: Harvest, env: str, kind: str, items: int, doubt: Unanswered | None) -> None:
    if doubt:
        _gap(out, env, kind, doubt)
    else:
        out.add(Coverage(env=env, kind=kind, items=items))


def _gap(out: Harvest, env: str, listing: str, why: Unanswered) -> None:
    out.add(Unread(env=env, path=listing, reason=str(why), gap=True))


def _selectors(expressions: Iterable[str]) -> set[Selector]:
    selectors: set[Selector] = set()
    for expr in expressions:
        # The check reports such a rule as unknown, with the parser's words.
        with suppress(Unparseable):
            selectors |= selectors_in(expr)
    return selectors
