"""Read the requested sources, in waves, into one snapshot."""

from collections.abc import Sequence
from datetime import datetime

from trueup.collectors.runtime.attempts import attempts_at
from trueup.collectors.runtime.deadlines import Progress, TimedReader, wait_for
from trueup.collectors.runtime.deployed import Deployed
from trueup.collectors.runtime.harvest import Request
from trueup.config.sources import SourceSpec
from trueup.errors import StoreError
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
    key = key or digest_key(store)
    requests: set[Request] = set()
    deployed = Deployed()
    attempts = [(one, spec.deadline_s) for spec in specs for one in attempts_at(spec, requests, deployed)]
    # Settled now, so that a collection which starts later and ends sooner is not taken for a wrong clock.
    snapshot, overtaken = store.new_snapshot(now), [each.id for each in store.dated_after(now)]
    for attempt, _ in attempts:
        attempt.overtakes = overtaken or None
    try:
        with scratch_folder() as scratch:
            readings = [
                TimedReader(attempt, deadline_s, scratch / str(number), now, key, progress)
                for number, (attempt, deadline_s) in enumerate(attempts)
            ]
            try:
                _read_in_waves(readings, requests, deployed)
            finally:
                for reading in readings:
                    reading.end()
            write_snapshot(snapshot, {reading.attempt.id: reading.outcome.files for reading in readings})
    except OSError as error:
        remedy = "Free some space there, or set TMPDIR. Earlier snapshots are untouched."
        raise StoreError(f"cannot write to the temporary folder: {error.strerror}", remedy) from None
    return snapshot


def _read_in_waves(readings: list[TimedReader], requests: set[Request], deployed: Deployed) -> None:
    """Git is read with what the clusters show, and Prometheus is asked what the rest found."""
    clusters, repos, servers = (
        [one for one in readings if one.attempt.kind == kind] for kind in ("cluster", "repo", "prometheus")
    )
    for reading in readings:
        if reading not in (*repos, *servers):
            reading.begin()
    wait_for(clusters, readings)
    for reading in clusters:
        deployed.add(reading.outcome.deployed)
    for reading in repos:
        reading.begin()
    wait_for(readings, readings)
    requests.update(request for reading in readings for request in reading.outcome.requests)
    for reading in servers:
        reading.begin()
    wait_for(servers, readings)
