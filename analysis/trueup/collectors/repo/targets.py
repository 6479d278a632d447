"""Render every root, then what their Argo CD and Flux objects point to, and keep what is really deployed."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.copies import Candidate
from trueup.collectors.repo.readers import read_object
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Declared, Root
from trueup.collectors.runtime.harvest import Harvest
from trueup.tables.drift import ObjectField
from trueup.tables.schema import Row
from trueup.tables.workloads import Workload

MAX_RENDERS_AT_ONCE = 8
MAX_POINTER_DEPTH = 10

# Given an object and the root that rendered it: the roots that it deploys, and any rows about it.
Follower = Callable[[Declared, Root], Iterable[Root | Row]]
_Key = tuple[str | None, str | None, str, frozenset[str], str]


@dataclass
class RenderedRoot:
    """What one root gave."""

    root: Root
    workloads: list[Candidate] = field(default_factory=list)
    objects: list[Candidate] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    # The file or folder, and why it hides what it may declare.
    failures: list[tuple[str, Unreadable]] = field(default_factory=list)
    declared: list[Declared] = field(default_factory=list)
    pointers: list[Declared] = field(default_factory=list)
    # Those of them that led to no chart.
    unrendered: list[Declared] = field(default_factory=list)
    targets: list["RenderedRoot"] = field(default_factory=list)


def read_all(
    roots: list[Root], renderers: Renderers, followers: Mapping[str, Follower], repo: str, out: Harvest
) -> list[RenderedRoot]:
    """Followers run between waves of rendering, on one thread."""
    found = [RenderedRoot(root) for root in roots]
    targets: dict[_Key, RenderedRoot] = {}
    done = count(1)
    # One more than the cores, since a thread that waits for a renderer uses none.
    with ThreadPoolExecutor(min((os.cpu_count() or 1) + 1, MAX_RENDERS_AT_ONCE)) as pool:

        def render(wave: list[RenderedRoot]) -> None:
            for _ in pool.map(partial(_read, repo=repo, followers=followers), wave):
                out.progress(f"read {next(done)} of {len(found) + len(targets)} overlays, charts and files")

        wave = [reading for reading in found if reading.root.may_point]
        for _ in range(MAX_POINTER_DEPTH):
            render(wave)
            known = len(targets)
            for reading in wave:
                for root, settings in _follow(reading, followers):
                    named = replace(root, env=renderers.layout.named(root.env))
                    key = named.target, named.env, named.path, named.inputs, settings
                    reading.targets.append(targets.setdefault(key, RenderedRoot(named)))
            wave = list(targets.values())[known:]
        for reading in wave:
            reason = f"not rendered: it is more than {MAX_POINTER_DEPTH} deployers deep"
            reading.failures.append((reading.root.path, Unreadable(reason)))
        deployed = _deployed(found)
        render([reading for reading in deployed if not reading.root.may_point])
    return deployed


def _read(reading: RenderedRoot, repo: str, followers: Mapping[str, Follower]) -> None:
    root, objects = reading.root, reading.declared
    try:
        # What came before a failure is kept.
        objects.extend(root.render())
    except Unreadable as error:
        reading.failures.append((root.path, error))
    for declared in objects:
        if str(declared.obj.get("kind")) in followers:
            reading.pointers.append(declared)
        origin = Origin(
            side="declared",
            env=root.env,
            repo=root.repo or repo,
            renderer=root.renderer,
            root=root.path,
            guess=declared.guess,
            locate=declared.locate,
        )
        try:
            rows = read_object(declared.obj, origin)
        except Unreadable as error:
            reading.failures.append((declared.locate(()).path or root.path, error))
            continue
        fields: list[Row] = [row for row in rows if isinstance(row, ObjectField)]
        if rows and isinstance(first := rows[0], Workload):
            reading.workloads.append(Candidate(first, rows, root))
            continue
        if rows and isinstance(first, ObjectField):
            name = Workload(
                side="declared",
                env=root.env,
                namespace=first.namespace,
                kind=first.workload_kind,
                name=first.workload,
                labels={},
                renderer=root.renderer,
                root=root.path,
                path=first.path,
            )
            reading.objects.append(Candidate(name, fields, root))
        reading.rows += rows[len(fields) :]


def _follow(reading: RenderedRoot, followers: Mapping[str, Follower]) -> list[tuple[Root, str]]:
    """Each target with its pointer's settings, which the deployer above it may have patched."""
    roots: list[tuple[Root, str]] = []
    for pointer in reading.pointers:
        known = len(roots)
        try:
            for one in followers[pointer.obj["kind"]](pointer, reading.root):
                if isinstance(one, Root):
                    roots.append((one, json.dumps(pointer.obj.get("spec"), sort_keys=True, default=str)))
                else:
                    reading.rows.append(one)
        except Unreadable as error:
            reading.failures.append((pointer.locate(()).path or reading.root.path, error))
        if not any(root.release for root, _ in roots[known:]):
            reading.unrendered.append(pointer)
    reading.pointers = []
    return roots


def _deployed(found: list[RenderedRoot]) -> list[RenderedRoot]:
    """Leave out each root that a target replaces, and the targets that only such a root points to."""
    given = [reading for reading in found if reading.root.target]
    guessed = [reading for reading in found if not reading.root.target]
    everything = given + _reached(found)

    def is_start(reading: RenderedRoot) -> bool:
        # A cluster's folder often points to itself, which must not hide it.
        own = {id(one) for one in _reached([reading])}
        return not _is_replaced(reading.root, _used(one for one in everything if id(one) not in own), set())

    targets = given + _reached(
        given + [reading for reading in guessed if reading.targets and is_start(reading)]
    )
    used, envs = _used(targets), {one.root.env for one in targets}
    return targets + [reading for reading in guessed if not _is_replaced(reading.root, used, envs)]


def _reached(starts: list[RenderedRoot]) -> list[RenderedRoot]:
    reached: dict[int, RenderedRoot] = {}
    waiting = list(starts)
    for reading in waiting:
        for target in reading.targets:
            if id(target) not in reached:
                reached[id(target)] = target
                waiting.append(target)
    return list(reached.values())


def _used(targets: Iterable[RenderedRoot]) -> set[str]:
    return {path for one in targets if not one.root.repo for path in (one.root.path, *one.root.inputs)}


def _is_replaced(root: Root, used: set[str], envs: set[str | None]) -> bool:
    """Values that the deployer of their environment does not use are left over."""
    return root.path in used and (root.inputs <= used or (root.renderer == "helm" and root.env in envs))
