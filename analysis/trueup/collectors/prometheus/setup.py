"""What a server is set up to scrape, and where it sends alerts. Its configuration itself is never kept."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.prometheus.api import Api, expected_shape
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.window import Window
from trueup.collectors.repo.alerting.senders import sender_in_config
from trueup.parsers.yaml_text import YamlError, load_documents
from trueup.redact import redacted
from trueup.tables.alert_delivery import AlertSender, ScrapePool
from trueup.tables.metrics import Target

_OF_A_MONITOR = re.compile(r"(?:serviceMonitor|podMonitor|serviceScrape|podScrape)/")
_UP_OF_LATE = "max by(job)(max_over_time(up[15m]))"


def read_config(api: Api) -> Any:
    """None where the server does not give it, as stores that scrape nothing do not."""
    with suppress(Unanswered, YamlError), expected_shape():
        return next(load_documents(api.get("status/config").value["yaml"]), None)


def read_sender(api: Api, env: str, config: Any) -> AlertSender:
    sends = None
    with suppress(Unanswered), expected_shape():
        sends = bool(api.get("alertmanagers").value["activeAlertmanagers"])
    sender = sender_in_config(config, side="live", env=env, name=api.address, has_alertmanager=sends)
    if sends is None or config is None:
        # Something else evaluates the rules, and adds labels of its own.
        sender.external_labels = None
    return sender


def scrape_pools(api: Api, window: Window, config: Any, targets: list[Target]) -> Iterator[ScrapePool]:
    # Emptiness shows only on a server that lists its targets, and all of them.
    is_listed = not api.scope and all(one.pool or one.seen_in == "up" for one in targets)
    jobs = mappings(dig(config, "scrape_configs")) if is_listed and api.lists_targets else []
    configured = {redacted(str(job.get("job_name"))): job for job in jobs}
    members: dict[str, list[Target]] = defaultdict(list, {name: [] for name in configured})
    listed_jobs = {one.job for one in targets if one.pool}
    for one in targets:
        # The series of a target that has just gone stay current for some minutes.
        if one.pool or one.job not in listed_jobs:
            members[one.pool or one.job or "no job"].append(one)
    up_of_late = None
    with suppress(Unanswered):
        if any(one.health == "down" for one in targets):
            up_of_late = {
                one.labels.get("job") for one in api.instant(_UP_OF_LATE, window.end).value if one.value
            }
    for pool, own in members.items():
        yield ScrapePool(
            env=window.env,
            pool=pool,
            is_configured=pool in configured,
            may_be_empty=pool not in configured or _may_be_empty(pool, configured[pool]),
            jobs=sorted({one.job for one in own if one.job}),
            targets=len(own),
            targets_up=sum(one.health == "up" for one in own),
            targets_down=sum(one.health == "down" for one in own),
            was_up=None if up_of_late is None else any(one.job in up_of_late for one in own),
            last_error=min((one.last_error for one in own if one.last_error), default=None),
        )


def _may_be_empty(pool: str, job: dict[str, Any]) -> bool:
    is_sharded = any(step.get("modulus", 1) != 1 for step in mappings(job.get("relabel_configs")))
    discovers = any(str(key).endswith("_sd_configs") for key in job)
    return is_sharded or (discovers and not _OF_A_MONITOR.match(pool))
