"""`snapshots push`, `pull` and `import`, with a folder and with moto's S3."""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import duckdb
import pytest
from botocore.exceptions import ClientError

from tests.fleet.stores import files, take
from tests.lab.aws import serve_aws
from trueup.fleet import transfer
from trueup.fleet.remote import open_remote
from trueup.store.folder import Snapshot, Store


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet") / "origin"
    take(folder, "2025-01-10")
    take(folder, "2025-01-11")
    return folder


@pytest.fixture(scope="module")
def aws():
    with serve_aws() as aws:
        aws.s3 = aws.client("s3", "us-east-1")
        aws.s3.create_bucket(Bucket="fleet")
        yield aws
        aws.reset()


class Meeting:
    """A remote, and a way to change it behind trueup's back."""

    def __init__(self, s3):
        self._s3, self._prefix = s3, f"{uuid4().hex}/a b"
        self.address = f"s3://fleet/{self._prefix}/" if s3 else "shared"

    def put(self, name, data, pushed_as=None):
        digest = pushed_as and hashlib.sha256(pushed_as).hexdigest()
        if self._s3:
            key, metadata = f"{self._prefix}/{name}.duckdb", {"sha256": digest} if digest else {}
            self._s3.put_object(Bucket="fleet", Key=key, Body=data, Metadata=metadata)
            return
        Path("shared").mkdir(exist_ok=True)
        Path(f"shared/{name}.duckdb").write_bytes(data)
        if digest:
            Path(f"shared/{name}.sha256").write_text(digest)

    def get(self, name):
        if self._s3:
            return self._s3.get_object(Bucket="fleet", Key=f"{self._prefix}/{name}.duckdb")["Body"].read()
        return Path(f"shared/{name}.duckdb").read_bytes()


@pytest.fixture(params=["folder", "s3"])
def remote(request, trueup):
    return Meeting(request.getfixturevalue("aws").s3 if request.param == "s3" else None)


def summary(run):
    return run.status, run.stdout.splitlines()[-1]


def test_a_round_trip_is_exact_and_can_be_repeated_or_limited(trueup, origin, remote):
    push, pull = (
        ("snapshots", "push", remote.address, "--store", origin),
        ("snapshots", "pull", remote.address),
    )
    assert "there is no snapshot in" in trueup(*pull).stderr
    assert summary(trueup(*push)) == (0, "2 pushed")
    assert summary(trueup(*push)) == (0, "0 pushed, 2 already there")
    remote.put("notes", b"not ours")
    assert summary(trueup(*pull, "--since", "2025-01-11")) == (0, "1 pulled")
    assert list(files(Path(".trueup"))) == [max(files(origin))]
    assert summary(trueup(*pull, "--until", "2025-01-10")) == (0, "1 pulled")
    assert summary(trueup(*pull)) == (0, "0 pulled, 2 already there")
    assert files(Path(".trueup")) == files(origin)
    assert "run from 2025-01-10 to 2025-01-11" in trueup(*pull, "--since", "7d").stderr


def test_one_id_with_other_content_is_never_overwritten(trueup, origin, remote):
    first = min(files(origin))
    remote.put(first, b"theirs")
    for verb in ("push", "pull"):
        run = trueup("snapshots", verb, remote.address, "--store", origin)
        assert run.status == 3 and "one id and different content" in run.stderr
    # As when it arrives between the listing and the write.
    assert not open_remote(remote.address).add(Store(origin).snapshot(first))
    assert remote.get(first) == b"theirs" != files(origin)[first]
    assert remote.get(max(files(origin))) == files(origin)[max(files(origin))]


def test_of_many_writers_of_one_id_exactly_one_wins(origin, remote):
    name = min(files(origin))
    rivals = []
    for number in range(6):
        Path(str(number)).mkdir()
        rivals.append(Snapshot(name, Path(f"{number}/{name}.duckdb")))
        rivals[-1].path.write_bytes(bytes([number]) * 50_000)
    target = open_remote(remote.address)
    with ThreadPoolExecutor(6) as pool:
        won = list(pool.map(target.add, rivals))
    assert won.count(True) == 1
    winner = rivals[won.index(True)].path.read_bytes()
    assert remote.get(name) == winner
    assert (
        target.fetch(Store(Path("copy")).snapshot(name), Path("copy")) == hashlib.sha256(winner).hexdigest()
    )


def test_pull_takes_only_what_is_whole(trueup, origin, remote):
    (first, data), (second, other) = files(origin).items()
    remote.put(first, data[:-1] + bytes([data[-1] ^ 1]), pushed_as=data)
    remote.put("20250101T000000Z-00000000", data[: len(data) // 2])
    remote.put("20250102T000000Z-00000000", data)
    remote.put(second, other)
    run = trueup("snapshots", "pull", remote.address)
    assert summary(run) == (3, "1 pulled, 3 refused")
    for words in ("does not match the digest", "is damaged", f"holds another snapshot, {first}"):
        assert words in run.stderr
    assert {path.name for path in Path(".trueup/snapshots").iterdir()} == {".gitignore", f"{second}.duckdb"}


def test_a_push_that_died_after_the_digest_is_finished_by_the_next(trueup, origin):
    trueup("snapshots", "push", "shared", "--store", origin)
    Path(f"shared/{min(files(origin))}.duckdb").unlink()
    assert summary(trueup("snapshots", "push", "shared", "--store", origin)) == (
        0,
        "1 pushed, 1 already there",
    )


def test_a_damaged_snapshot_is_not_pushed(trueup, origin):
    shutil.copytree(origin, ".trueup")
    Store(Path(".trueup")).snapshots()[0].path.write_bytes(b"")
    assert summary(trueup("snapshots", "push", "shared")) == (3, "1 pushed, 1 refused")
    assert open_remote("shared").ids() == {max(files(origin))}


def test_a_conflicting_write_is_tried_again(origin, aws):
    bucket, conflicts = open_remote("s3://fleet/busy"), [{"Error": {"Code": "ConditionalRequestConflict"}}]

    def conflict(**_):
        if conflicts:
            raise ClientError(conflicts.pop(), "PutObject")

    bucket._client.meta.events.register("before-call.s3.PutObject", conflict)
    assert [outcome.fate for outcome in transfer.push(Store(origin), bucket)] == ["copied"] * 2
    assert not conflicts


def test_what_s3_refuses_is_named(trueup, origin, aws, monkeypatch):
    assert "NoSuchBucket" in trueup("snapshots", "pull", "s3://absent").stderr
    monkeypatch.setitem(aws.refusals, "s3", (403, "AccessDenied"))
    run = trueup("snapshots", "push", "s3://fleet/x", "--store", origin)
    assert run.status == 3 and "s3:ListBucket on s3://fleet/x failed" in run.stderr


@pytest.mark.parametrize("address", ["gs://fleet", "s3:/fleet", "s3://", "s3://key:hunter2@fleet/x", ""])
def test_a_wrong_address_makes_no_folder_and_is_not_echoed(trueup, origin, address):
    run = trueup("snapshots", "push", address, "--store", origin)
    assert run.status == 2 and "hunter2" not in run.stderr and not list(Path().iterdir())


def test_import_finds_the_id_inside_and_can_be_repeated(trueup, origin):
    name, data = min(files(origin).items())
    Path("Bob's [prod] (1).csv").write_bytes(data)
    assert summary(trueup("snapshots", "import", "Bob's [prod] (1).csv")) == (0, "1 imported")
    assert summary(trueup("snapshots", "import", "Bob's [prod] (1).csv")) == (
        0,
        "0 imported, 1 already there",
    )
    with duckdb.connect(shutil.copy("Bob's [prod] (1).csv", "edited.db")) as edited:
        edited.execute("UPDATE probes SET period_s = 1")
    assert "one id and different content" in trueup("snapshots", "import", "edited.db").stderr
    assert files(Path(".trueup")) == {name: data}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("ALTER TABLE probes RENAME TO p; CREATE VIEW probes AS FROM p", "holds a view (`probes`)"),
        ("CREATE MACRO internal.twice(x) AS 2 * x", "holds a macro (`twice`)"),
        ("CREATE MACRO listing() AS TABLE SELECT 1", "holds a macro (`listing`)"),
        ("CREATE OR REPLACE TABLE unread (a INT, path VARCHAR AS (a::VARCHAR))", "a computed column"),
        ("DROP TABLE internal.contents", "not a snapshot"),
        ("DROP TABLE probes", "its tables are not those"),
        ("DELETE FROM probes", "the rows of `probes`"),
        ("UPDATE probes SET source = 'another'", "the rows of `probes`"),
        ("ALTER TABLE probes ALTER period_s TYPE VARCHAR", "probes.period_s is not BIGINT"),
        ("UPDATE sources SET snapshot = '../elsewhere'", "not those of one collection"),
        ("UPDATE sources SET status = 'fine'", "not those of one collection"),
        ("UPDATE internal.contents SET format_version = 2", "Upgrade trueup"),
    ],
)
def test_import_refuses_what_is_not_plain_facts(trueup, origin, change, words):
    with duckdb.connect(shutil.copy(Store(origin).snapshots()[0].path, "theirs.db")) as theirs:
        theirs.execute(change)
    run = trueup("snapshots", "import", "theirs.db")
    assert run.status == 3 and words in run.stderr and not files(Path(".trueup"))


def test_import_names_each_file_that_it_cannot_take(trueup):
    Path("empty").touch()
    Path("page").write_text("<html>Sign in</html>" * 999)
    future = take(Path("ahead"), "2999-01-01").path
    run = trueup("snapshots", "import", "empty", "page", "absent", "ahead", future)
    assert summary(run) == (3, "0 imported, 5 refused")
    for words in (
        "empty is not a snapshot",
        "page is not a snapshot",
        "absent is not a file",
        "in the future",
    ):
        assert words in run.stderr


def test_the_store_itself_is_no_remote_and_a_new_folder_is_named(trueup, origin):
    Path("link").symlink_to(origin)
    for verb, address in (("push", origin), ("push", "link/snapshots"), ("pull", "link")):
        run = trueup("snapshots", verb, address, "--store", origin)
        assert run.status == 2 and "the store itself" in run.stderr
    push = ("snapshots", "push", "acme/fleet", "--store", origin)
    assert "made the folder" in trueup(*push).stderr
    assert trueup(*push).stderr == ""
