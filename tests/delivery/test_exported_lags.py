from tests.lab.prometheus import DAY, HOUR, History, Prometheus

STALLED, AGEING = "delivery/consumer-stalled", "delivery/dead-letters-ageing"
PUBSUB = "stackdriver_pubsub_subscription_pubsub_googleapis_com_subscription_"


def test_kafka_and_pubsub_backlogs(trueup, tmp_path):
    history = History()

    def partition(group, lag, *, moves=False, since=HOUR, number="0", **more):
        labels = {"consumergroup": group, "topic": "orders", "partition": number, **more}
        history.add("kafka_consumergroup_lag", labels, value=lag, since=since, every=60)
        history.add("kafka_consumergroup_current_offset", labels, value=7, since=since, until=240, every=60)
        history.add("kafka_consumergroup_current_offset", labels, value=7 + moves, since=180, every=60)

    for replica in "ab":
        partition("stuck", 40, instance=replica)
    partition("stuck", 2, moves=True, number="1")
    partition("mended", 9000, moves=True)
    partition("idle", 0)
    partition("marker", 1)
    partition("new", 40, since=300)
    partition("uncommitted", -1)
    history.add("kafka_consumergroup_group_lag", {"group": "g", "topic": "t"}, since=2 * DAY, until=DAY)
    for name, age in (("late", 7200), ("prompt", 3), ("orders-dlq", 5 * DAY)):
        labels = {"project_id": "shop", "subscription_id": name}
        history.add(f"{PUBSUB}num_undelivered_messages", labels, value=12, since=HOUR, until=360)
        history.add(f"{PUBSUB}oldest_unacked_message_age", labels, value=age, since=HOUR, until=360)

    with Prometheus(tmp_path / ".lab", history, current_for="5m") as server:
        report = trueup.json("scan", "--prometheus", server.url, "--check", STALLED, "--check", AGEING)
    assert report.verdicts(STALLED) == {
        "kafka/orders/stuck": "fail",
        "kafka/orders/mended": "pass",
        "kafka/orders/idle": "pass",
        "kafka/orders/marker": "unknown",
        "kafka/orders/new": "unknown",
        "kafka/orders/uncommitted": "unknown",
        "kafka/kafka_consumergroup_group_lag": "unknown",
        "pubsub/shop/late": "fail",
        "pubsub/shop/prompt": "pass",
    }
    assert "42 waiting; no commit for 15m on 1 of its partitions" in [r["message"] for r in report.results]
    assert report.verdicts(AGEING) == {"pubsub/shop/orders-dlq": "fail"}
    assert all(row["confirm"].startswith(f"curl -sG {server.url}") for row in report.results)
