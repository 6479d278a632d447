"""A real VictoriaMetrics with imported history, and the vmalert that evaluates its rules."""

import time
from contextlib import contextmanager

from tests.lab.programs import program
from tests.lab.servers import START_TIMEOUT_S, Server, free_ports, local_session


@contextmanager
def victoria_metrics(folder, history, rules, alertmanager):
    """Yields the URLs of both. Imported series count as current for an hour, as in the lab's Prometheus."""
    folder.mkdir(parents=True)
    (folder / "rules.yaml").write_text(rules)
    store, ruler = (f"127.0.0.1:{port}" for port in free_ports(2))
    storing = [program("victoria-metrics"), f"-storageDataPath={folder / 'data'}", "-retentionPeriod=2"]
    storing += ["-search.latencyOffset=1s", "-search.minStalenessInterval=1h", "-search.disableCache"]
    ruling = [program("vmalert"), f"-rule={folder / 'rules.yaml'}", "-evaluationInterval=1s"]
    ruling += [f"-datasource.url=http://{store}", f"-notifier.url={alertmanager}", "-datasource.queryStep=1h"]

    def server(command, address):
        log = folder / f"{command[0].name}.log"
        return Server([*command, f"-httpListenAddr={address}"], ready_url=f"http://{address}/health", log=log)

    with server(storing, store), local_session() as session:
        # It takes times in milliseconds.
        lines = "".join(f"{line}000\n" for line in history.lines)
        session.post(f"http://{store}/api/v1/import/prometheus", data=lines.encode()).raise_for_status()
        deadline = time.monotonic() + START_TIMEOUT_S

        def wait_until(is_done):
            while not is_done():
                assert time.monotonic() < deadline, f"VictoriaMetrics never got there; see {folder}"
                time.sleep(0.2)

        def holds_all():
            session.get(f"http://{store}/internal/force_flush")
            names = session.get(f"http://{store}/api/v1/label/__name__/values").json()["data"]
            return len(names) >= len({line.partition("{")[0].partition(" ")[0] for line in history.lines})

        def has_evaluated():
            groups = session.get(f"http://{ruler}/api/v1/rules").json()["data"]["groups"]
            return groups and not any(
                rule["lastEvaluation"].startswith("0001") for group in groups for rule in group["rules"]
            )

        wait_until(holds_all)
        with server(ruling, ruler):
            wait_until(has_evaluated)
            yield f"http://{store}", f"http://{ruler}"
