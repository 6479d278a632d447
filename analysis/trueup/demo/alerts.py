"""The synthetic platform's alert rules, written for metrics that its services never came to export."""

from datetime import datetime

import yaml

from trueup.demo.description import Platform

RULE_FILE = "monitoring/rules/messaging.yaml"
# Name, expression, how long it must hold, severity.
_ALERTS = (
    ("PublishFailing", "sum by (job) (rate(messaging_publish_failures_total[5m])) > 0", "5m", "critical"),
    ("PublishStopped", "sum by (job) (rate(messaging_published_total[30m])) == 0", "30m", "warning"),
    ("ConsumerLagging", "max by (job, stream) (messaging_consumer_lag) > 1000", "10m", "warning"),
    ("PendingPilingUp", "max by (job, stream) (messaging_consumer_pending) > 500", "10m", "warning"),
    (
        "HandlerErrorRate",
        "rate(messaging_handler_errors_total[5m]) / rate(messaging_consumed_total[5m]) > 0.05",
        "10m",
        "warning",
    ),
    ("DeadLetters", "(sum(increase(messaging_dead_letters_total[15m])) or vector(0)) > 0", "1m", "critical"),
    ("RetriesExhausted", "increase(messaging_retries_exhausted_total[15m]) > 0", "1m", "critical"),
    (
        "DeliverySlow",
        "histogram_quantile(0.95, sum by (le) (rate(messaging_delivery_seconds_bucket[5m]))) > 2",
        "15m",
        "warning",
    ),
    ("RelayStalled", "time() - messaging_relay_last_run_timestamp_seconds > 300", "5m", "critical"),
    ("OutboxBacklog", "max by (job) (messaging_outbox_backlog) > 100", "10m", "warning"),
)
_ROUTING = """\
route:
  receiver: platform-chat
  routes:
    - matchers: [severity = critical]
      receiver: on-call
receivers:
  - name: platform-chat
    slack_configs: [{channel: "#platform", api_url_file: /etc/alertmanager/slack}]
  - name: on-call
    pagerduty_configs: [{routing_key_file: /etc/alertmanager/pagerduty}]
"""


def files(platform: Platform, at: datetime) -> dict[str, str]:
    """Return the rules and their routing as they stood at a time."""
    if not platform.reached("alerts-added", at):
        return {}
    rules = [
        {"alert": f"Messaging{name}", "expr": expr, "for": holds, "labels": {"severity": severity}}
        for name, expr, holds, severity in _ALERTS
    ]
    groups = {"groups": [{"name": "messaging", "rules": rules}]}
    return {
        RULE_FILE: yaml.safe_dump(groups, sort_keys=False, width=120),
        "monitoring/alertmanager.yml": _ROUTING,
    }
