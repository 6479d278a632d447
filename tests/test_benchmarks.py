import json

from benchmarks.__main__ import BENCHMARKS, ROOT
from benchmarks.large_cluster import PREFIX
from benchmarks.replay import repeat_dump
from benchmarks.timing import Cost, Table

DOCUMENTED = (ROOT / "docs" / "figures.md").read_text()


def test_every_benchmark_is_run_and_documented():
    commands = (path for path in (ROOT / "benchmarks").glob("[a-z]*.py") if "__main__" in path.read_text())
    # One only builds a store for the others, and two score against labels.
    names = {path.stem for path in commands} - {"year_store", "mended_constants", "publish_sites"}
    assert names == set(BENCHMARKS)
    assert [name for name in names if f"| `{name}` |" not in DOCUMENTED] == []


def test_copies_of_a_dump_share_no_name_and_no_uid(tmp_path):
    pods = [{"metadata": {"namespace": f"{PREFIX}-shop", "name": name, "uid": name}} for name in "ab"]
    listing = {"apiVersion": "v1", "items": pods, "kind": "List", "metadata": {"resourceVersion": ""}}
    (tmp_path / "one").write_text(json.dumps(listing, indent=4))
    repeat_dump(tmp_path / "one", tmp_path / "three", 3)
    copies = [pod["metadata"] for pod in json.loads((tmp_path / "three").read_text())["items"]]
    assert (
        len({pod["uid"] for pod in copies}) == len({(pod["namespace"], pod["name"]) for pod in copies}) == 6
    )


def test_a_miss_is_judged_by_the_clock_and_is_not_forgotten(capsys):
    table = Table()
    table.time("slow", Cost(3, 1, 0), Cost(1, 1, 0), 2)
    table.memory("lean", Cost(0, 0, 100), 1500)
    slow, lean = capsys.readouterr().out.splitlines()[2:]
    assert table.missed and "3.00 (miss)" in slow and "miss" not in lean
