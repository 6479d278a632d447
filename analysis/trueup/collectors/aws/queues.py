"""SQS queues and their dead letters. No message is received: that would count as a delivery."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from trueup.collectors.aws.listings import Listed, Recording
from trueup.collectors.aws.ownership import ownership
from trueup.config.sources import AwsSpec
from trueup.errors import SourceError
from trueup.measures.delivery.dead_letters import is_dead_letter
from trueup.tables.schema import Row
from trueup.tables.sources import Coverage, Unread
from trueup.tables.streams import DeadLetters, RedrivePolicy

if TYPE_CHECKING:
    from trueup.collectors.aws.api import Api

PAGE_SIZE = 1000
MAX_PAGES = 5
MAX_CALLS_AT_ONCE = 8
_AGE_WINDOW = timedelta(minutes=30)
_COUNTS = tuple(f"ApproximateNumberOfMessages{state}" for state in ("", "NotVisible", "Delayed"))


@dataclass
class _Queue:
    url: str
    attributes: dict[str, str] = field(default_factory=dict)
    doubt: str | None = None

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def retention_s(self) -> int:
        return int(self.attributes.get("MessageRetentionPeriod", 0))

    @property
    def redrive(self) -> dict[str, str]:
        return dict(json.loads(self.attributes.get("RedrivePolicy") or "{}"))

    @property
    def target(self) -> str | None:
        """SQS keeps a dead-letter queue in the account and region of its source, so its name is enough."""
        return self.redrive.get("deadLetterTargetArn", "").rpartition(":")[2] or None


def read_queues(api: "Api | Recording", spec: AwsSpec, region: str, now: datetime) -> list[Row]:
    reader = _Reader(api, spec, region, now)
    try:
        urls = reader.urls()
    except SourceError as error:
        # Not a gap: an account is named for its clusters, and many roles are given nothing of SQS.
        return [Unread(env=spec.env, path=f"sqs in {region}", reason=str(error))]
    with ThreadPoolExecutor(MAX_CALLS_AT_ONCE) as pool:
        queues = list(pool.map(reader.queue, urls))
        # For each dead-letter queue, the longest that a message can have waited in a queue that feeds it.
        targets = {one.target: one.retention_s for one in sorted(queues, key=lambda one: one.retention_s)}
        rows_of = partial(reader.rows, {one.name for one in queues}, targets)
        found = list(pool.map(lambda queue: list(rows_of(queue)), queues))
    rows = [row for each in found for row in each]
    return [*rows, Coverage(env=spec.env, kind="sqs", namespace=region, items=len(queues))]


class _Reader:
    def __init__(self, api: "Api | Recording", spec: AwsSpec, region: str, now: datetime) -> None:
        self._api, self._spec, self._region, self._now = api, spec, region, now
        self._sqs = partial(api.call, "sqs", region)

    def urls(self) -> list[str]:
        urls: list[str] = []
        following: dict[str, str] = {}
        for _ in range(MAX_PAGES):
            # Without MaxResults, SQS stops at 1,000 queues and gives no token.
            page = self._sqs("list_queues", MaxResults=PAGE_SIZE, **following)
            urls += page.get("QueueUrls", [])
            if not page.get("NextToken"):
                return urls
            following = {"NextToken": page["NextToken"]}
        raise SourceError(f"the region holds over {PAGE_SIZE * MAX_PAGES:,} queues, the limit")

    def queue(self, url: str) -> _Queue:
        try:
            answer = self._sqs("get_queue_attributes", QueueUrl=url, AttributeNames=["All"])
        except SourceError as error:
            return _Queue(url, doubt=str(error))
        attributes = answer.get("Attributes", {})
        return _Queue(url, attributes, None if _COUNTS[0] in attributes else "SQS gave no attributes")

    def rows(self, listed: set[str], targets: dict[str | None, int], queue: _Queue) -> Iterator[Row]:
        spec, subject = self._spec, f"sqs/{self._region}/{queue.name}"
        is_parked = queue.name in targets or is_dead_letter(queue.name)
        by_tags = any(each.tags for each in (spec.settings, *spec.neighbours.values()))
        tags = self._tags(queue) if is_parked or by_tags else None
        owned = ownership(spec, "sqs", self._region, Listed(queue.name, tags=tags))
        if spec.env not in owned.owners and (owned.owners or not owned.doubtful):
            return
        if is_parked:
            yield self._dead_letters(queue, subject, tags or {}, targets.get(queue.name, 0))
        if queue.target or not is_parked:
            row = RedrivePolicy(env=spec.env, side="live", broker="sqs", subject=subject, policy="absent")
            if queue.doubt:
                row.policy, row.doubt = "unknown", queue.doubt
            elif queue.target:
                row.policy = "present" if queue.target in listed else "dangling"
                row.dead_letter = queue.target
                row.max_attempts = int(queue.redrive.get("maxReceiveCount", 10))
            yield row

    def _tags(self, queue: _Queue) -> dict[str, str] | None:
        with suppress(SourceError):
            return dict(self._sqs("list_queue_tags", QueueUrl=queue.url).get("Tags", {}))
        return None

    def _dead_letters(self, queue: _Queue, subject: str, tags: dict[str, str], waited_s: int) -> DeadLetters:
        tags = {key.lower(): value for key, value in tags.items()}
        row = DeadLetters(
            env=self._spec.env,
            broker="sqs",
            subject=subject,
            depth=None if queue.doubt else sum(int(queue.attributes.get(name, 0)) for name in _COUNTS),
            doubt=queue.doubt,
            retention_s=queue.retention_s or None,
            owner=tags.get("owner") or tags.get("team"),
        )
        if row.depth:
            try:
                row.oldest_s = self._oldest_s(queue)
            except SourceError as error:
                row.doubt = str(error)
        # On a standard queue, expiry counts from the first enqueue, and the age from the move.
        expires_early = waited_s and not queue.name.endswith(".fifo")
        if expires_early and row.oldest_s is not None and row.oldest_s + waited_s >= queue.retention_s:
            row.doubt = (
                "they may expire at any time, since their wait in the source queue counts too. "
                "Give this queue a longer retention than its source."
            )
        return row

    def _oldest_s(self, queue: _Queue) -> float:
        points = self._api.call(
            "cloudwatch",
            self._region,
            "get_metric_statistics",
            Namespace="AWS/SQS",
            MetricName="ApproximateAgeOfOldestMessage",
            Dimensions=[{"Name": "QueueName", "Value": queue.name}],
            StartTime=self._now - _AGE_WINDOW,
            EndTime=self._now,
            Period=60,
            Statistics=["Maximum"],
        ).get("Datapoints")
        if not points:
            raise SourceError("CloudWatch has no recent age for it", "Collect again in 15 minutes.")
        return float(max(points, key=lambda point: point["Timestamp"])["Maximum"])
