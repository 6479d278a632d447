"""A real Alertmanager, and a webhook that notes what it is sent."""

import json
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime

import yaml

from tests.lab.programs import program
from tests.lab.servers import Server, free_ports, local_session
from tests.lab.stand_in import serving


class Alertmanager(Server):
    def __init__(self, folder, config):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
        self.address = f"127.0.0.1:{free_ports(1)[0]}"
        self.url = f"http://{self.address}"
        command = [
            program("prometheus-alertmanager"),
            f"--config.file={folder / 'alertmanager.yml'}",
            f"--storage.path={folder / 'data'}",
            f"--web.listen-address={self.address}",
            # It would otherwise listen for peers on every interface.
            "--cluster.listen-address=",
        ]
        super().__init__(
            command,
            ready_url=f"{self.url}/-/ready",
            log=folder / "alertmanager.log",
            cwd=command[0].parents[1],
        )

    def silence(self, lasting, comment="lab", **labels):
        now = datetime.now(UTC)
        silence = {
            "matchers": [{"name": name, "value": value, "isRegex": False} for name, value in labels.items()],
            "startsAt": now.isoformat(),
            "endsAt": (now + lasting).isoformat(),
            "createdBy": "lab",
            "comment": comment,
        }
        with local_session() as session:
            session.post(f"{self.url}/api/v2/silences", json=silence, timeout=30).raise_for_status()


@contextmanager
def webhook():
    """Yields its URL, and the set that the names of the alerts it receives go into."""
    received = set()

    def respond(request):
        received.update(alert["labels"]["alertname"] for alert in json.loads(request.body)["alerts"])
        return 200, {}, b""

    with serving(respond) as address:
        yield f"http://{address}/hook", received


def amtool_receivers(config_file, labels):
    command = [program("amtool"), "config", "routes", "test", f"--config.file={config_file}"]
    pairs = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in labels.items()]
    done = subprocess.run([*command, *pairs], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip().split(",")
