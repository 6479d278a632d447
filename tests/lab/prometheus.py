"""A real Prometheus with backfilled history and loaded rules."""

import json
import subprocess
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

import yaml

from tests.lab.programs import program
from tests.lab.servers import START_TIMEOUT_S, Server, free_ports, local_session

HOUR = 3600
DAY = 24 * HOUR


@dataclass
class History:
    """Series to backfill. Times are seconds before `now`."""

    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    lines: list = field(default_factory=list)

    def add(self, name, labels=None, *, value=1, since=0, until=0, every=HOUR):
        """Add samples on the multiples of `every`, and a last one at `until`. `value` may be a function."""
        pairs = ",".join(
            f"{label}={json.dumps(text, ensure_ascii=False)}" for label, text in (labels or {}).items()
        )
        series = f"{name}{{{pairs}}}" if pairs else name
        start, end = (int(self.now.timestamp()) - ago for ago in (since, until))
        times = [*range(start + -start % every, end, every), end]
        self.lines += [f"{series} {value(at - start) if callable(value) else value} {at}" for at in times]
        return self


class Prometheus(Server):
    """Use it in a `with` block. Backfilled series count as current for an hour, so slow tests still see them.

    `rules` maps file names to text, and `targets` maps job names to the `host:port` to scrape.
    `labels` are those of each job. Given no `alertmanager`, it sends its alerts to itself.
    """

    def __init__(
        self,
        folder,
        history=None,
        *,
        rules=None,
        targets=None,
        labels=None,
        alertmanager=None,
        retention="30d",
        current_for="1h",
    ):
        self.folder, self._history = folder, history
        (folder / "data").mkdir(parents=True)
        for name, text in (rules or {}).items():
            (folder / name).write_text(text)
        address = f"127.0.0.1:{free_ports(1)[0]}"
        config = {
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alertmanager or address]}]}]},
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": list(rules or ()),
            "scrape_configs": [
                {
                    "job_name": job,
                    "static_configs": [
                        {"targets": [target] if target else [], "labels": (labels or {}).get(job, {})}
                    ],
                }
                for job, target in (targets or {}).items()
            ],
        }
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self.url = f"http://{address}"
        command = [
            program("prometheus"),
            f"--config.file={folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--storage.tsdb.retention.time={retention}",
            f"--query.lookback-delta={current_for}",
            # An alert may fire before its Alertmanager is discovered.
            "--rules.alert.resend-delay=1s",
            f"--web.listen-address={address}",
        ]
        super().__init__(command, ready_url=f"{self.url}/-/ready", log=folder / "prometheus.log")

    def start(self):
        if self._history:
            self._backfill(self._history)
            self._history = None
        return super().start()

    def _backfill(self, history):
        samples = self.folder / "history.om"
        samples.write_text("\n".join([*history.lines, "# EOF\n"]))
        # With the default two-hour blocks, a month takes minutes.
        command = ["tsdb", "create-blocks-from", "--max-block-duration=1458h", "openmetrics"]
        subprocess.run(
            [program("promtool"), *command, samples, self.folder / "data"], check=True, capture_output=True
        )

    def api(self, endpoint, **params):
        with local_session() as session:
            response = session.get(f"{self.url}/api/v1/{endpoint}", params=params, timeout=30)
        assert response.ok, response.text
        return response.json()["data"]

    def query(self, expr):
        return self.api("query", query=expr)["result"]

    def wait_for_rules(self):
        """Return once every rule has been evaluated, and its Alertmanager has been discovered."""
        return self._wait(
            lambda: (
                self.api("alertmanagers")["activeAlertmanagers"]
                and all(
                    rule["health"] != "unknown" for g in self.api("rules")["groups"] for rule in g["rules"]
                )
            )
        )

    def wait_for(self, expr):
        """Return once a query has a result. The first scrape takes about five seconds."""
        return self._wait(lambda: self.query(expr))

    def _wait(self, done):
        deadline = time.monotonic() + START_TIMEOUT_S
        while not done():
            assert time.monotonic() < deadline, f"Prometheus never got there; see {self.log}"
            time.sleep(0.1)
        return self
