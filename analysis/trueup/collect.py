"""Read the requested sources, in two waves, into one snapshot."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from trueup.collectors.attempts import attempts_at
from trueup.collectors.harvest import ExpressionRequest
from trueup.collectors.pool import Pool
from trueup.collectors.reading import Progress, Reading
from trueup.config.sources import SourceSpec
from trueup.errors import StoreError
from trueup.redact.digests import use_key
from trueup.scratch import scratch_folder
from trueup.store.digest_key import digest_key
from trueup.store.folder import Snapshot, Store
from trueup.store.snapshot_file import write_snapshot

__all__ = ["Progress", "collect"]


def collect(
    specs: Sequence[SourceSpec],
    store: Store,
    now: datetime,
    progress: Progress = lambda *_: None,
    *,
    key: bytes | None = None,
) -> Snapshot:
    """Take a snapshot. A source that cannot be read in time is recorded as failed, and the rest go on.

    `key` is the digest key of another store, for a snapshot that will be moved there.
    """
    store.create()
    use_key(key or digest_key(store))
    requests: set[ExpressionRequest] = set()
    attempts = [(attempt, spec.deadline_s) for spec in specs for attempt in attempts_at(spec, requests)]
    try:
        with scratch_folder() as scratch:
            readings = [
                Reading(attempt, deadline_s, scratch / str(number), now, progress)
                for number, (attempt, deadline_s) in enumerate(attempts)
            ]
            try:
                _read_in_waves(readings, requests)
            finally:
                for reading in readings:
                    reading.lifetime.end()
            snapshot = store.new_snapshot(now)
            write_snapshot(snapshot, {reading.attempt.id: reading.close() for reading in readings})
    except OSError as error:
        remedy = "Free some space there, or set TMPDIR. Earlier snapshots are untouched."
        raise StoreError(f"cannot write to the temporary folder: {error.strerror}", remedy) from None
    return snapshot


def _read_in_waves(readings: list[Reading], requests: set[ExpressionRequest]) -> None:
    """Git is read at the revisions that the clusters report, and Prometheus is asked what the rest found."""
    first = [reading for reading in readings if reading.attempt.kind != "prometheus"]
    _concurrently([reading.read for reading in first])
    answered = [reading for reading in first if not reading.failure]
    revisions = [request for reading in answered for request in reading.out.revisions]
    requests.update(request for reading in answered for request in reading.out.requests)
    _concurrently(
        [
            *(partial(one.read_revisions, revisions) for one in answered if one.attempt.kind == "repo"),
            *(one.read for one in readings if one.attempt.kind == "prometheus"),
        ]
    )


def _concurrently(tasks: list[Callable[[], None]]) -> None:
    pool = Pool(len(tasks))
    try:
        for running in [pool.submit(task) for task in tasks]:
            running.result()
    finally:
        # Ctrl-C must not wait for a server that hangs.
        pool.shutdown(wait=False)
