"""Collect one PostgreSQL source."""

import json

from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import PostgresSpec
from trueup.tables.outbox_tables import OutboxTable
from trueup.tables.sources import Unread


def collect_postgres(spec: PostgresSpec, out: Harvest) -> None:
    if spec.recording:
        recorded = json.loads(spec.recording.read_bytes())["tables"]["outbox_tables"]
        outboxes = [OutboxTable(**row) for row in recorded]
    else:
        from trueup.collectors.postgres.connections import read_connections
        from trueup.collectors.postgres.outboxes import read_outboxes
        from trueup.collectors.postgres.server import connect

        out.progress("reading outboxes")
        with connect(spec.settings, spec.timeout_s) as server:
            outboxes = list(read_outboxes(server, spec.env, spec.settings))
            out.extend(read_connections(server, spec.env, spec.settings.dsn_env))
    out.extend(outboxes)
    out.extend(
        Unread(env=spec.env, path=outbox.name, reason=outbox.problem, gap=True)
        for outbox in outboxes
        if outbox.problem
    )
    measured = sum(not outbox.problem for outbox in outboxes)
    sampled = sum(bool(outbox.sample) for outbox in outboxes)
    out.summary = f"{measured:,} outbox{'es' * (measured != 1)}" + f", {sampled} only sampled" * bool(sampled)
