"""Why a selector matches nothing."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from difflib import get_close_matches

from trueup.measures.alerts.inventory import Inventory, duration_text
from trueup.measures.alerts.naming import counts_failures, family, in_good_times, mentions_failure
from trueup.measures.alerts.obstacles import Kind, Obstacle
from trueup.parsers.promql import quote
from trueup.parsers.selectors import Matcher, Selector

# A shorter silence is a restart or a rollout.
_VANISHED_AFTER = timedelta(hours=2)
# Series that lived for less may belong to a batch job that will run again.
_ESTABLISHED_AFTER = timedelta(days=1)
_MISSPELLING = 0.75


def follow_ups(selector: Selector) -> set[Selector]:
    """The looser selectors that `diagnose` reads when this one has no series now."""
    if selector.metric is None:
        return set()
    looser = {selector.only([]), in_good_times(selector)}
    for matcher in selector.matchers:
        looser |= {selector.only([matcher]), selector.having(matcher.label)}
    return looser


def diagnose(selector: Selector, inventory: Inventory, back_s: float = 0) -> Obstacle | None:
    """What keeps the selector empty, or None if its series were seen and can be expected again."""
    outcome = inventory.outcome(selector)
    if outcome == "present":
        return None
    if outcome == "unanswered":
        return _unanswered(selector, inventory)
    if outcome == "past":
        return _diagnose_past(selector, inventory, back_s)
    if (lookup := inventory.lookup(selector)) and lookup.outside_scope:
        return Obstacle(Kind.OUT_OF_SCOPE, f"the series of {selector} exist only outside the scope", selector)
    if inventory.history and back_s > inventory.searched_s >= inventory.history.lookback_s:
        return Obstacle(Kind.UNPROVEN, f"{selector} is read from further back than was searched", selector)
    if selector.metric is None:
        return Obstacle(Kind.NEVER_SEEN, f"nothing matched {selector} in {inventory.window}", selector)
    if not selector.matchers or inventory.outcome(selector.only([])) == "never":
        return _missing_metric(selector, inventory)
    return diagnose(selector.only([]), inventory, back_s) or _missing_series(selector, inventory, back_s)


def _unanswered(selector: Selector, inventory: Inventory) -> Obstacle:
    lookup = inventory.lookup(selector)
    if lookup is None:
        return Obstacle(Kind.UNANSWERED, f"Prometheus was not asked for {selector}", selector)
    return Obstacle(Kind.UNANSWERED, f"no answer for {selector}: {lookup.reason}", selector)


def _diagnose_past(selector: Selector, inventory: Inventory, back_s: float) -> Obstacle | None:
    if (usual := in_good_times(selector)) != selector:
        return diagnose(usual, inventory, back_s)
    lookup, history = inventory.lookup(selector), inventory.history
    if not (history and lookup and lookup.first_seen_at and lookup.last_seen_at):
        return _unanswered(selector, inventory)
    silence = history.evaluated_at - lookup.last_seen_at
    if silence < _VANISHED_AFTER or silence.total_seconds() <= max(2 * (lookup.longest_gap_s or 0), back_s):
        return None
    if selector.metric and counts_failures(selector.metric):
        spread = inventory.spread(selector)
        if spread is None or spread.exporting:
            return None  # Born at a failure and lost at a restart, while its exporter lives on.
    if selector.metric and selector.matchers and inventory.outcome(selector.only([])) == "past":
        whole = _diagnose_past(selector.only([]), inventory, back_s)
        if whole:
            return whole
    summary = f"{selector} was last seen on {lookup.last_seen_at:%Y-%m-%d}, {duration_text(silence)} ago"
    if inventory.stalled:
        return Obstacle(Kind.UNPROVEN, summary, selector, "nothing else on the server is current either")
    there_from_the_start = (
        inventory.searched_s - (history.evaluated_at - lookup.first_seen_at).total_seconds()
        <= _VANISHED_AFTER.total_seconds()
    )
    if lookup.last_seen_at - lookup.first_seen_at < _ESTABLISHED_AFTER and not there_from_the_start:
        return Obstacle(Kind.UNPROVEN, summary, selector, "it appeared only briefly, and may again")
    renamed = "" if selector.matchers else _similar_name(selector, inventory)
    return Obstacle(Kind.VANISHED, summary, selector, renamed)


def _missing_metric(selector: Selector, inventory: Inventory) -> Obstacle:
    metric, bare = selector.metric or "", selector.only([])
    missing = Obstacle(Kind.NEVER_SEEN, f"{metric} had no series in {inventory.window}", bare)
    if ":" in metric:
        return replace(missing, detail="no recording rule that was read produces it")
    if successor := _successor(metric, inventory):
        return replace(missing, detail=successor)
    if waiting := _awaiting_first_event(selector, missing, inventory):
        return waiting
    missing = replace(missing, detail=_similar_name(selector, inventory))
    prefix, spread = f"{family(metric)}_*", inventory.spread(bare)
    if spread and metric.startswith(prefix[:-1]):
        if not inventory.relatives(metric):
            return replace(missing, wider_cause=f"no {prefix} metric had series in {inventory.window}")
        if spread.exporting and not spread.wide:
            return replace(
                missing,
                detail=missing.detail or f"other {prefix} metrics come from only {spread}",
                wider_cause=f"{prefix} metrics are missing: only {spread} exports any",
            )
        subsystem = "_".join(metric.split("_")[:2]) + "_"
        if not any(relative.name.startswith(subsystem) for relative in inventory.relatives(metric)):
            missing = replace(missing, wider_cause=f"no {subsystem}* metric had series in {inventory.window}")
    return missing


def _awaiting_first_event(selector: Selector, missing: Obstacle, inventory: Inventory) -> Obstacle | None:
    """Doubt a missing series that may be born at its first event, if its siblings are in place."""
    metric = selector.metric or ""
    unborn = metric in inventory.announced and inventory.outcome(selector.only([])) == "never"
    if not (unborn or counts_failures(metric)):
        return None
    spread = inventory.spread(selector)
    if spread is None:
        return replace(missing, kind=Kind.UNPROVEN, detail="its sibling metrics could not be counted")
    if not spread.wide:
        return None
    detail = "its sibling metrics have series, so it may be waiting for its first event"
    return replace(missing, kind=Kind.AWAITING_EVENT, detail=detail)


def _missing_series(selector: Selector, inventory: Inventory, back_s: float) -> Obstacle:
    """The metric is there, so the matchers are to blame."""
    usual = in_good_times(selector)
    if usual != selector and (obstacle := diagnose(usual, inventory, back_s)):
        return obstacle
    for looser in sorted(follow_ups(selector), key=str):
        if inventory.outcome(looser) == "unanswered":
            return _unanswered(looser, inventory)
    obstacle = Obstacle(
        Kind.NEVER_TOGETHER,
        f"{selector} matched nothing in {inventory.window}",
        selector,
        "each matcher finds series alone, but never together",
    )
    # A job that is not scraped explains its missing labels too.
    for matcher in sorted(selector.matchers, key=lambda matcher: matcher.label != "job"):
        if inventory.outcome(selector.only([matcher])) != "never":
            continue
        if inventory.outcome(selector.having(matcher.label)) == "never":
            if mentions_failure(matcher.label):
                continue  # Such a label is set only on failures.
            summary = f"{selector.metric} has no label {matcher.label}"
            return Obstacle(Kind.LABEL_MISSING, summary, selector.having(matcher.label))
        real = inventory.label_values.get((selector.metric or "", matcher.label), [])
        obstacle = _wrong_value(selector.only([matcher]), real, inventory)
        if _same_bound(matcher, real) or _misspelt(matcher, real):
            return obstacle
    if usual != selector:
        summary = f"{selector} matched nothing in {inventory.window}"
        detail = f"{usual} has series, so that outcome may just not have happened yet"
        return Obstacle(Kind.AWAITING_EVENT, summary, selector, detail)
    return _awaiting_first_event(selector, obstacle, inventory) or obstacle


def _wrong_value(selector: Selector, real: list[str], inventory: Inventory) -> Obstacle:
    (matcher,) = selector.matchers
    nearest = ", ".join(quote(value) for value in get_close_matches(matcher.value[:200], real, n=3, cutoff=0))
    detail = f"the nearest values of {matcher.label} are {nearest}" if nearest else ""
    if bound := _same_bound(matcher, real):
        detail = f"the server spells that number {quote(bound)}, and labels are compared as text"
    return Obstacle(Kind.WRONG_VALUE, f"{selector} matched nothing in {inventory.window}", selector, detail)


def _misspelt(matcher: Matcher, real: list[str]) -> bool:
    """Whether the wanted values look like real ones written differently, so that waiting will not help."""
    if not (matcher.positive and matcher.choices and real):
        return False
    if all(re.fullmatch(r"\d\d\d|\dxx", value, re.IGNORECASE) for value in real):
        shapes = {re.sub(r"\d", "0", value) for value in real}
        return not any(re.sub(r"\d", "0", wanted) in shapes for wanted in matcher.choices)
    # "unhealthy" is near "healthy" and means the opposite, so compare failures only with failures.
    return all(
        not wanted.isdigit()
        and get_close_matches(
            wanted[:200].lower(),
            [value.lower() for value in real if mentions_failure(value) == mentions_failure(wanted)],
            cutoff=_MISSPELLING,
        )
        for wanted in matcher.choices
    )


def _successor(metric: str, inventory: Inventory) -> str:
    """The form in which a newer Prometheus stores the same metric, if that has series."""
    alive = {other.name for other in inventory.relatives(metric) if other.series} - {metric}
    base, _, suffix = metric.rpartition("_")
    histogram = suffix == "bucket" or (suffix in ("sum", "count") and f"{base}_bucket" in inventory.announced)
    if histogram and base in alive and not {f"{base}_count", f"{base}_bucket"} & alive:
        return f"{base} is stored as a native histogram, which has no _{suffix} series"
    for name in sorted(alive):
        if re.sub(r"[^a-zA-Z0-9:]", "_", name) == re.sub(r"[^a-zA-Z0-9:]", "_", metric):
            return f"the server spells it {quote(name)}"
    return ""


def _same_bound(matcher: Matcher, real: list[str]) -> str | None:
    """Prometheus 3 stores le="1" as le="1.0"."""
    if matcher.label not in ("le", "quantile") or matcher.op != "=":
        return None
    with suppress(ValueError):
        return next((value for value in real if float(value) == float(matcher.value)), None)
    return None


def _similar_name(selector: Selector, inventory: Inventory) -> str:
    metric = selector.metric or ""
    if successor := _successor(metric, inventory):
        return successor
    alive = [other.name for other in inventory.relatives(metric) if other.series and other.name != metric]
    similar = get_close_matches(metric[:200], alive, n=1, cutoff=_MISSPELLING)
    return f"the nearest name is {similar[0]}" if similar else ""
