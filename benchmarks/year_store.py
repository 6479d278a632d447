"""A synthetic store of one large cluster, with a snapshot for each day of a year.

python -m benchmarks.year_store FOLDER [--workloads 500] [--days 365]

One namespace rolls out each day, and only that one is read again by the dump collector. The day's snapshot
holds every namespace's newest rows, and goes through the real writer.
"""

import argparse
import json
import random
import re
import shutil
import tempfile
import uuid
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from trueup.collectors.cluster.dump.collect import collect_dump
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import DumpSpec
from trueup.demo.description import load_platform
from trueup.demo.dumps import dump
from trueup.store.folder import Store
from trueup.store.snapshot_file import write_snapshot
from trueup.tables.sources import Source
from trueup.tables.spool import Spool
from trueup.times import utc

PER_NAMESPACE = 20
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def build_year_store(folder: Path, workloads: int = 500, days: int = 365) -> Store:
    """Fill `folder`, or go on with an unfinished run of the same size. Its clock stands at the last day."""
    platform, store = load_platform(), Store(folder)
    last = utc(platform.clock)
    if store.snapshots() and not (folder / f"{workloads}-workloads-{days}-days").exists():
        raise SystemExit(f"{folder} holds other snapshots. Give another folder.")
    store.create()
    (folder / f"{workloads}-workloads-{days}-days").touch()
    store.clock_file.write_text(last.isoformat())
    written = {snapshot.taken_at for snapshot in store.snapshots()}
    if len(written) == days:
        return store
    items = dump(platform, "prod")["items"]
    template = [next(i for i in items if i["kind"] == kind) for kind in ("Deployment", "ReplicaSet", "Pod")]
    nodes = [item for item in items if item["kind"] == "Node"]
    namespaces = [range(n, min(n + PER_NAMESPACE, workloads)) for n in range(0, workloads, PER_NAMESPACE)]
    rows = {}
    for day in range(days):
        now = last - timedelta(days=days - 1 - day)
        for index in [day % len(namespaces)] if day else range(len(namespaces)):
            objects = [o for number in namespaces[index] for o in _rollout(template, number, now)]
            if index == 0:
                objects += json.loads(_TIME.sub(_stamp(last - timedelta(days=days)), json.dumps(nodes)))
            rows[index] = _read(objects, now)
        if now not in written:
            _write(store, now, rows.values(), f"{workloads} synthetic workloads")
    return store


@contextmanager
def before_the_last_collection(store: Store):
    """Empty the cache and hide the newest snapshot, so that what runs inside leaves the cache one behind."""
    shutil.rmtree(store.cache_folder, ignore_errors=True)
    last = store.snapshots()[-1].path
    hidden = last.rename(last.with_suffix(".hidden"))
    try:
        yield
    finally:
        hidden.rename(last)


def _rollout(template, number, now):
    """A Deployment, its new ReplicaSet and two pods, each with a boot time of its own."""
    chance, started = random.Random(f"{number}/{now}"), now - timedelta(hours=2)
    text = _TIME.sub(_stamp(started), json.dumps(template))
    text = text.replace(template[0]["metadata"]["name"], f"app-{number}")
    text = text.replace(template[1]["metadata"]["labels"]["pod-template-hash"], f"h{now:%Y%m%d}")
    text = text.replace(template[0]["metadata"]["uid"], str(uuid.UUID(int=number)))
    text = text.replace(template[1]["metadata"]["uid"], str(uuid.UUID(int=chance.getrandbits(128))))
    deployment, replica_set, _ = json.loads(text)
    for owner in (deployment, replica_set):
        owner["spec"]["replicas"] = 2
        owner["status"] = dict.fromkeys(owner["status"], 2)
    pods = [json.loads(text)[2] for _ in range(2)]
    for index, pod in enumerate(pods):
        pod["metadata"]["name"] += str(index)
        pod["metadata"]["uid"] = str(uuid.UUID(int=chance.getrandbits(128)))
        ready = started + timedelta(seconds=10 + number % 40 + chance.randint(0, 8))
        for condition in pod["status"]["conditions"]:
            if condition["type"].endswith("Ready"):
                condition["lastTransitionTime"] = _stamp(ready)
    objects = [deployment, replica_set, *pods]
    for each in objects:
        each["metadata"]["namespace"] = f"team-{number // PER_NAMESPACE}"
    return objects


def _read(objects, now):
    """Return each table's spooled rows."""
    with tempfile.TemporaryDirectory() as scratch:
        path, out = Path(scratch, "dump.json"), Harvest(Spool(Path(scratch, "rows")), now)
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        collect_dump(DumpSpec(env="prod", paths=(str(path),), captured_at=now, whole=True), out)
        assert not out.gaps, out.gaps
        return {name: file.read_bytes() for name, file in out.spool.close().items()}


def _write(store, now, namespaces, detail):
    with tempfile.TemporaryDirectory() as scratch:
        spool = Spool(Path(scratch, "rows"))
        spool.add(
            Source(
                kind="cluster",
                env="prod",
                target="dump",
                scope=None,
                location="prod.json",
                revision=None,
                status="ok",
                detail=detail,
                live=False,
                captured_at=now,
                collected_at=now,
            )
        )
        files, parts = spool.close(), defaultdict(list)
        for tables in namespaces:
            for name, lines in tables.items():
                parts[name].append(lines)
        for name, lines in parts.items():
            files[name] = Path(scratch, f"{name}.jsonl")
            files[name].write_bytes(b"".join(lines))
        write_snapshot(store.new_snapshot(now), {"cluster:prod:dump": files})


def _stamp(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workloads", type=int, default=500)
    parser.add_argument("--days", type=int, default=365)
    build_year_store(**vars(parser.parse_args()))
