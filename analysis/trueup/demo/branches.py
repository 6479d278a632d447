"""The synthetic repository's remote, and a commit that never reached it."""

import os
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from trueup.collectors.git.commands import head
from trueup.demo.description import Platform
from trueup.demo.gitops import repo_url

_STRAY_COMMIT = """commit refs/heads/lower-startup-budget
committer Synthetic platform <demo@{name}.example> {seconds} +0000
data <<END
Note the plan to lower the startup budget in prod
END
from {main}
M 644 inline deploy/environments/prod/TODO.md
data <<END
Size the startup probe as in test and staging.
END
"""


def publish(platform: Platform, folder: Path, git: Callable[..., None]) -> str:
    """Make `main` look pushed and fetched, and return its commit."""
    main = str(head(folder)[1])
    stream = f"reset refs/remotes/origin/main\nfrom {main}\n\n"
    if platform.reached("budget-resized", platform.clock):
        seconds = int((platform.clock - timedelta(days=3)).timestamp())
        stream += _STRAY_COMMIT.format(name=platform.name, seconds=seconds, main=main)
    url = repo_url(platform)
    git(folder, "config", "remote.origin.url", url)
    # A reflog would carry today's date, and not the demo's.
    git(folder, "-c", "core.logAllRefUpdates=false", "fast-import", "--quiet", stdin=stream.encode())
    fetch_head = folder / ".git" / "FETCH_HEAD"
    fetch_head.write_text(f"{main}\t\tbranch 'main' of {url}\n")
    fetched = (platform.clock - timedelta(hours=3)).timestamp()
    os.utime(fetch_head, (fetched, fetched))
    return main
