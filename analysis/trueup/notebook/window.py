"""What happened to a service in a stretch of time, and which of it nobody watched."""

from datetime import datetime

from trueup.reports.watched import Watched
from trueup.times import to_the_minute
from trueup.wording import counted

_READ_FROM = {
    "rollout": "its revisions were not read whole",
    "rollback": "its revisions were not read whole",
    "config change": "its ConfigMaps were not read whole",
    "kill": "its pods were not read whole",
    "restart": "its pods were not read whole",
    "alert": "no Prometheus gave its alert history",
}


def account(kinds: list[str], spans: Watched, since: datetime, now: datetime) -> str:
    """Count the events of `kinds`. "None" is said only of a kind that was watched, and says for how long."""
    quiet: dict[str, list[str]] = {}
    blind: dict[str, list[str]] = {}
    for kind, lacking in _READ_FROM.items():
        start, end = spans.get(kind, (None, None))
        if end is None and kind in kinds:
            continue
        if end is None:
            blind.setdefault(lacking, []).append(kind)
        elif end <= since:
            blind.setdefault(f"last read {to_the_minute(end)}, before these hours", []).append(kind)
        elif kind not in kinds:
            late = f" from {to_the_minute(start)}" if start and start > since else ""
            early = f" up to {to_the_minute(end)}" if to_the_minute(end) < to_the_minute(now) else ""
            quiet.setdefault(late + early, []).append(kind)
    # A pod keeps only its latest restart.
    seen = [
        "at least " * (kind in ("kill", "restart") or kind not in spans) + counted(kinds.count(kind), kind)
        for kind in _READ_FROM
        if kind in kinds
    ]
    seen += [f"no {' or '.join(names)}{span}" for span, names in quiet.items()]
    hours = f"the last {(now - since).total_seconds() / 3600:g} hours"
    said = f"Seen in {hours}: {'; '.join(seen)}." if seen else f"Nothing is known of {hours}."
    unseen = [f"{', '.join(f'{name}s' for name in names)} ({why})" for why, names in blind.items()]
    return f"{said} **Not seen:** {'; '.join(unseen)}." if unseen else said
