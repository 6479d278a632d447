"""Streams and queues: how far behind their consumers are, and where failed messages go."""

from typing import Annotated, Literal

from trueup.tables.schema import Row, Side, table

Broker = Literal["redis", "sqs", "pubsub", "kafka"]
Redrive = Literal["present", "absent", "dangling", "unknown"]


@table("streams", fed_by=("redis",))
class Stream(Row):
    """A Redis stream."""

    env: Annotated[str, "Environment"]
    server: Annotated[str, "The server's name in trueup.toml"]
    stream: Annotated[str, "Its key"]
    length: Annotated[int, "Entries that it holds"]
    entries_added: Annotated[int | None, "Entries ever added; NULL before Redis 7"]
    is_dead_letter: Annotated[bool, "True for a stream of parked entries"]
    dead_letter: Annotated[str | None, "Its dead-letter stream, where one was seen"] = None


@table("stream_groups", fed_by=("redis",))
class StreamGroup(Row):
    """A consumer group of a Redis stream."""

    env: Annotated[str, "Environment"]
    server: Annotated[str, "The server's name in trueup.toml"]
    stream: Annotated[str, "The stream's key"]
    group_name: Annotated[str, "The group"]
    consumers: Annotated[int, "Consumers that it knows, running or not"]
    lag: Annotated[int | None, "Entries not yet delivered, as Redis reports it; NULL where it cannot"]
    has_unread: Annotated[bool, "Whether the stream holds an entry that the group has not been given"]
    oldest_unread_s: Annotated[float | None, "Age of that entry; NULL too where ids are not times"]
    pending: Annotated[int, "Entries delivered and not acknowledged"]
    oldest_pending_s: Annotated[float | None, "Age of the oldest of them"]
    pending_sampled: Annotated[int, "How many of them were looked at, oldest first"]
    max_deliveries: Annotated[int | None, "The most deliveries of one of those"]
    trimmed_pending: Annotated[int, "How many of those the stream no longer holds"]
    trimmed_unread: Annotated[int | None, "Entries removed ahead of the group; NULL where Redis cannot tell"]


@table("redrive_policies", fed_by=("repo", "aws"))
class RedrivePolicy(Row):
    """What an SQS queue or Pub/Sub subscription does with a message that keeps failing."""

    env: Annotated[str | None, "Environment, where known"]
    side: Annotated[Side, "`declared` in Terraform, or `live`"]
    broker: Annotated[Broker, "`sqs` or `pubsub`"]
    subject: Annotated[str, "`sqs/region/name`, or the repository, folder and address in Terraform"]
    policy: Annotated[Redrive, "`present`, `absent`, `dangling` (its target is gone) or `unknown`"]
    dead_letter: Annotated[str | None, "Where the message goes"] = None
    max_attempts: Annotated[int | None, "After how many deliveries"] = None
    doubt: Annotated[str | None, "Why the policy is `unknown`"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File"] = None
    line: Annotated[int | None, "Line"] = None


@table("dead_letters", fed_by=("redis", "aws", "prometheus"))
class DeadLetters(Row):
    """A dead-letter stream or queue."""

    env: Annotated[str, "Environment"]
    broker: Annotated[Broker, "`redis`, `sqs` or `pubsub`"]
    subject: Annotated[str, "`server/stream`, `sqs/region/name` or `pubsub/project/subscription`"]
    depth: Annotated[int | None, "Entries parked and not resolved; NULL where it was not read"]
    oldest_s: Annotated[float | None, "Age of the oldest"] = None
    doubt: Annotated[str | None, "Why that age is not known, or does not show that they are safe"] = None
    retention_s: Annotated[int | None, "The age at which SQS deletes a message"] = None
    owner: Annotated[str | None, "From trueup.toml, or the queue's `owner` or `team` tag"] = None
    sampled: Annotated[int, "Entries whose field names were looked at, oldest first"] = 0
    with_id: Annotated[int | None, "How many of those have a field for the original id"] = None
    with_reason: Annotated[int | None, "How many have a field for the reason"] = None
    fields: Annotated[list[str] | None, "Their field names; values are never kept"] = None


@table("exported_lags", fed_by=("prometheus",))
class ExportedLag(Row):
    """The backlog of a Kafka group or Pub/Sub subscription, from its exporter's metrics."""

    env: Annotated[str, "Environment"]
    broker: Annotated[Broker, "`kafka` or `pubsub`"]
    subject: Annotated[str, "`kafka/topic/group` or `pubsub/project/subscription`"]
    metric: Annotated[str, "The metric that the backlog came from"]
    selector: Annotated[str | None, "PromQL that shows it"] = None
    lag: Annotated[int | None, "Messages waiting"] = None
    oldest_s: Annotated[float | None, "Pub/Sub: age of the oldest unacknowledged message"] = None
    stuck_partitions: Annotated[int | None, "Kafka: partitions with lag and no commit for `window_s`"] = None
    window_s: Annotated[int | None, "Kafka: how far back commits were looked for"] = None
    doubt: Annotated[str | None, "Why it cannot be judged"] = None
