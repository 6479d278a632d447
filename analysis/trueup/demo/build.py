"""Generate the synthetic platform, and read it with the real collectors."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from trueup.api import open_store
from trueup.collect import Progress, collect
from trueup.config.model import load_config
from trueup.config.objectives import objective_requests
from trueup.config.selection import aws_specs, delivery_specs
from trueup.config.sources import DumpSpec, PostgresSpec, PrometheusSpec, RepoSpec, SourceSpec
from trueup.demo import (
    alerts,
    branches,
    code,
    consumers,
    dashboards,
    dumps,
    gitops,
    infrastructure,
    manifests,
    owners,
)
from trueup.demo import documents as runbooks
from trueup.demo.description import Platform, load_platform
from trueup.errors import StoreError, UsageError
from trueup.resources import resource
from trueup.store.folder import Store
from trueup.times import utc

ADR = "docs/adr/0007-outbox-and-startup.md"
_PARTS = (manifests, code, consumers, alerts, dashboards, gitops, infrastructure, owners, runbooks)


def build_demo(store: Store, progress: Progress = lambda *_: None) -> Path:
    """Fill `store`, replacing an earlier demo but nothing else. Return the repository's folder."""
    platform, folder = load_platform(), store.folder / "demo-platform"
    if not store.clock_file.exists() and (store.snapshots() or folder.exists()):
        raise UsageError(f"{store.folder} already holds your own snapshots", "Give the demo another --store.")
    store.create()
    repository = folder / platform.name
    try:
        store.clock_file.write_text(utc(platform.clock).isoformat())
        shutil.copyfile(resource("data/demo/trueup.toml"), store.config_file)
        for snapshot in store.snapshots():
            snapshot.path.unlink()
        shutil.rmtree(folder, ignore_errors=True)
        _read_history(platform, repository, store, progress)
    except OSError as error:
        remedy = "Give --store a folder that you can write to."
        raise StoreError(f"cannot build the demo in {store.folder}: {error.strerror}", remedy) from None
    return repository


def _read_history(platform: Platform, repository: Path, store: Store, progress: Progress) -> None:
    """Let the platform grow, and take each snapshot with the clock at its own time."""
    then, between = platform.as_of(platform.last_quarter), platform.as_of(platform.spot_check)
    progress("demo", "reading the first quarter")
    build_repository(then, repository)
    revision = branches.publish(then, repository, _git)
    checkout = RepoSpec(folder=repository.resolve(), name=platform.name, recording=_recording("kustomize-q1"))
    checkout = replace(checkout, error_codes=load_config(store.config_file).runbooks.error_codes)
    collect([checkout, *_observed(then, repository, revision)], store, utc(then.clock), progress)
    spot_check = _dump(between, "prod", repository, revision)
    # Both are mostly DuckDB's work, so they can share the time.
    with ThreadPoolExecutor() as pool:
        checking = pool.submit(collect, [spot_check], store, utc(between.clock))
        adr = _filled_adr(store, then.clock, repository)
        checking.result()

    progress("demo", "reading the second quarter")
    build_repository(platform, repository, after=then.clock, documents={ADR: adr})
    revision = branches.publish(platform, repository, _git)
    checkout = replace(checkout, history=len(platform.history), recording=_recording("kustomize"))
    url = f"https://prometheus.{platform.name}.example"
    asked = objective_requests(load_config(store.config_file).objective)
    prometheus = PrometheusSpec(
        env="prod", url=url, measurements=asked, recording=_recording("prometheus-prod")
    )
    specs = [checkout, prometheus, *_delivery(), *_observed(platform, repository, revision)]
    progress("demo", None)
    collect(specs, store, utc(platform.clock), progress)


def _filled_adr(store: Store, at: datetime, repository: Path) -> str:
    path = repository / ADR
    path.parent.mkdir(parents=True)
    shutil.copyfile(resource("data/demo/adr.md"), path)
    with open_store(store.folder, at) as analysis:
        analysis.fill(path)
    return path.read_text(encoding="utf-8")


def build_repository(
    platform: Platform,
    folder: Path,
    after: datetime | None = None,
    documents: Mapping[str, str] | None = None,
) -> None:
    """Make a checkout with one dated commit for each milestone, or add those `after` a time to it."""
    stream = bytearray(b"reset refs/heads/main\nfrom refs/heads/main^0\n\n" if after else b"")
    for commit in platform.commits():
        if after and commit.at <= after:
            continue
        signature = f"Synthetic platform <demo@{platform.name}.example> {int(commit.at.timestamp())} +0000"
        stream += f"commit refs/heads/main\ncommitter {signature}\n".encode() + _data(commit.message)
        stream += b"deleteall\n"
        for files in (*(part.files(platform, commit.at) for part in _PARTS), documents or {}):
            for path, text in files.items():
                stream += f"M 644 inline {path}\n".encode() + _data(text)
    if not after:
        folder.mkdir(parents=True, exist_ok=True)
        _git(folder, "init", "--quiet", "--template=")
        _git(folder, "symbolic-ref", "HEAD", "refs/heads/main")
    _git(folder, "fast-import", "--quiet", stdin=bytes(stream))
    _git(folder, "reset", "--quiet", "--hard")


def _observed(platform: Platform, repository: Path, revision: str) -> list[SourceSpec]:
    accounts = aws_specs(load_config(resource("data/demo/trueup.toml")))
    return [
        *(replace(spec, recording=_recording(f"aws-{spec.env}")) for spec in accounts),
        *(_dump(platform, env, repository, revision) for env in platform.clusters),
    ]


def _delivery() -> list[SourceSpec]:
    prod = load_config(resource("data/demo/trueup.toml")).env["prod"]
    return [
        replace(
            spec, recording=_recording("postgres-prod" if isinstance(spec, PostgresSpec) else "redis-prod")
        )
        for spec in delivery_specs("prod", prod)
    ]


def _dump(platform: Platform, env: str, repository: Path, revision: str) -> DumpSpec:
    date = "" if platform.commits() == platform.history else f"-{platform.clock:%Y-%m-%d}"
    path = repository.with_name(f"{env}{date}.json")
    path.write_text(json.dumps(dumps.dump(platform, env, revision)))
    return DumpSpec(env=env, paths=(str(path),), captured_at=utc(platform.clock), whole=True)


def _recording(name: str) -> Path:
    return resource("data/demo/recordings") / f"{name}.json"


def _data(text: str) -> bytes:
    content = text.encode()
    return b"data %d\n%s\n" % (len(content), content)


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> None:
    # The user's own git settings and hooks must not shape the demo, nor GIT_DIR point it elsewhere.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    try:
        subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True, check=True
        )
    except FileNotFoundError:
        raise UsageError("the demo needs git", "Install git, and put it on PATH.") from None
    except subprocess.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace").strip()
        raise StoreError(f"git could not build {folder}: {reason}", "Give another --store.") from None
