import pytest

from tests.support import git, write


class Clone:
    """A checkout whose `origin` is a bare repository beside it."""

    def __init__(self, parent):
        self.folder, self.origin = parent / "shop", parent / "shop.git"
        self.folder.mkdir()
        self.git("init", "-q", "--bare", "-b", "main", str(self.origin))
        self.git("init", "-q", "-b", "main")
        self.git("remote", "add", "origin", str(self.origin))

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self, files, push=True):
        write(self.folder, files)
        self.git("add", ".")
        self.git("commit", "-qm", "Change")
        if push:
            self.git("push", "-q", "origin", "HEAD")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_HEAD_REF", raising=False)
    return Clone(tmp_path)
