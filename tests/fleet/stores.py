"""Small stores with chosen dates."""

import json
from datetime import UTC, datetime, timedelta

from tests.lab.objects import booted_pod, deployment, probe
from trueup.collect import collect
from trueup.config.sources import DumpSpec
from trueup.store.folder import Store


def day(text):
    return datetime.fromisoformat(text)


def workload(name="orders", delay=0, namespace="shop"):
    return deployment(name, namespace, readiness=probe(delay=delay)) | {"status": {"replicas": 1}}


def pod(suffix, started, seconds):
    return booted_pod(workload(), suffix, day(started).replace(tzinfo=UTC), seconds)


def take(folder, when, *objects, env="prod"):
    """Collect a dump of these objects as if on that day."""
    dump, now = folder.with_suffix(".json"), day(when) + timedelta(hours=12)
    dump.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects or [workload()]}))
    return collect([DumpSpec(env=env, paths=(str(dump),), captured_at=now, whole=True)], Store(folder), now)


def files(folder):
    return {each.id: each.path.read_bytes() for each in Store(folder).snapshots()}
