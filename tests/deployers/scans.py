"""Scan a repository of layouts as it was deployed, and again with each seeded line changed."""

from dataclasses import dataclass

from tests.deployers.layouts import CHANGED, SEED
from tests.support import JsonReport, Trueup, git, write


@dataclass
class Scans:
    clean: JsonReport
    seeded: JsonReport
    # For each layout, the path and the line that were changed.
    seeds: dict

    def assert_is_read_as_deployed(self, layout):
        assert layout.name in self.seeds
        verdicts = {one["subject"]: one for one in _of(self.clean, layout)}
        assert f"{layout.name}/Deployment/{layout.name}" in verdicts
        assert [
            (subject, one["message"]) for subject, one in verdicts.items() if one["verdict"] != "pass"
        ] == []
        subject = f"{layout.name}/{layout.kind}/{layout.name}"
        (caught,) = (one for one in _of(self.seeded, layout) if one["subject"] == subject)
        assert (caught["verdict"], caught["path"], caught["line"]) == ("fail", *self.seeds[layout.name]), (
            caught
        )


def _of(report, layout):
    drift = (one for one in report.results if one["check_id"].startswith("drift/"))
    return [one for one in drift if one["subject"].startswith(f"{layout.name}/")]


def repository(folder, layouts):
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    git(folder, "remote", "add", "origin", folder.as_uri())
    for layout in layouts:
        (folder / layout.name).mkdir()
        write(folder, layout.written(folder.as_uri()))
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Deploy")
    return folder


def scan(folder, kubeconfig, *more):
    checks = (
        "--check",
        "drift/workload",
        "--check",
        "drift/object",
        "--check",
        "gitops/synced-but-not-applied",
    )
    cluster = ("--env", "prod", "--cluster", "--kubeconfig", kubeconfig)
    return Trueup().json("scan", folder, *cluster, *checks, "--store", folder.with_name("store"), *more)


def scans(folder, layouts, kubeconfig, *more):
    clean, seeds = scan(folder, kubeconfig, *more), {}
    for layout in layouts:
        for name, text in layout.written(folder.as_uri()).items():
            if SEED in text:
                (file := (folder / name).resolve()).write_text(text.replace(SEED, CHANGED))
                seeds[layout.name] = (
                    str(file.relative_to(folder.resolve())),
                    text[: text.index(SEED)].count("\n") + 1,
                )
    return Scans(clean, scan(folder, kubeconfig, *more), seeds)
