"""The ledger, from a repository and a real Prometheus to its verdicts."""

from tests.lab.prometheus import HOUR, History, Prometheus
from tests.support import write

ODD_JOB = 'a"} or vector(1) # \\ $window'
ENTRIES = {
    "short": ("2s", 'measurement = "timeout"\nusing = {metric = "call_seconds", labels = {job = "fast"}}'),
    "long": ("3s", 'measurement = "timeout"\nusing = {metric = "call_seconds", labels = {job = "fast"}}'),
    "capped": ("9s", 'measurement = "timeout"\nusing = {metric = "call_seconds", labels = {job = "slow"}}'),
    "full": (10, f"measurement = 'pool'\nusing.labels.job = '{ODD_JOB}'"),
    "roomy": (20, f"measurement = 'pool'\nusing.labels.job = '{ODD_JOB}'"),
    "pinned": (9, 'measurement = "hpa-max"\nusing.labels.horizontalpodautoscaler = "busy"'),
    "free": (9, 'measurement = "hpa-max"\nusing.labels.horizontalpodautoscaler = "idle"'),
    "idle": (2, 'measurement = "hpa-min"\nusing.labels.horizontalpodautoscaler = "idle"'),
    "stuck": (20, 'measurement = "breaker"\nusing.metric = "calls_total"'),
    "opens": (5, 'measurement = "breaker"\nusing.metric = "calls_total"'),
    "misnamed": (5, 'measurement = "breaker"\nusing.metric = "calls_total or up"'),
    "scalar": (5, 'promql = "2 + 2 # four"\nrelation = "value > reading"'),
    "nan": (5, 'promql = "vector(0) / 0"\nrelation = "value > reading"'),
    "broken": (5, 'promql = "sum("\nrelation = "value > reading"'),
    "circular": (5, 'sql = "SELECT count(*) FROM constants"\nrelation = "value > reading"'),
    "outside": (5, "sql = \"SELECT count(*) FROM read_text('trueup.toml')\"\nrelation = 'value > reading'"),
}


def _history():
    history = History()

    def counter(name, labels, per_minute):
        for minute in range(61):
            ago = (60 - minute) * 60
            history.add(name, labels, value=minute * per_minute, since=ago, until=ago)

    for job, counts in {"fast": (98, 100, 100), "slow": (10, 50, 100)}.items():
        for bound, count in zip(("1", "2", "+Inf"), counts, strict=True):
            counter("call_seconds_bucket", {"job": job, "le": bound}, count)
    for instance in "abc":
        counter("calls_total", {"instance": instance}, 10)
    history.add("hikaricp_connections_active", {"job": ODD_JOB}, value=10, since=HOUR)
    for metric, busy, idle in (("status_current", 9, 2), ("spec_max", 9, 9), ("spec_min", 2, 2)):
        for name, value in (("busy", busy), ("idle", idle)):
            labels = {"namespace": "shop", "horizontalpodautoscaler": name}
            history.add(f"kube_horizontalpodautoscaler_{metric}_replicas", labels, value=value, since=HOUR)
    return history


def test_ready_measurements_on_a_real_prometheus(trueup, tmp_path):
    settings = "".join(
        f"  {name}: {value}  # measured 2026-01-05: 4 at peak\n" for name, (value, _) in ENTRIES.items()
    )
    repo = write(tmp_path / "repo", {"src/main/resources/application.yml": f"app:\n{settings}"})
    entries = "".join(f'[[constant]]\nname = "{name}"\n{rest}\n' for name, (_, rest) in ENTRIES.items())
    write(tmp_path, {"trueup.toml": entries})
    with Prometheus(tmp_path / "server", _history()) as server:
        report = trueup.json("scan", repo, "--prometheus", server.url, "--config", tmp_path / "trueup.toml")

    def by_name(check):
        return {subject.rsplit(".", 1)[1]: verdict for subject, verdict in report.verdicts(check).items()}

    assert by_name("constants/misfit") == (
        dict.fromkeys(["short", "full", "pinned", "idle", "stuck"], "fail")
        | dict.fromkeys(["long", "roomy", "free", "opens", "scalar"], "pass")
        | dict.fromkeys(["capped", "misnamed", "nan", "broken", "circular", "outside"], "unknown")
    )
    moved = by_name("constants/reading-moved")
    assert (moved["scalar"], moved["full"], moved["short"]) == ("pass", "fail", "unknown")
    outcomes = {row["expr"]: row["outcome"] for row in trueup.sql("FROM measurements")}
    assert (outcomes["vector(0) / 0"], outcomes["sum("]) == ("no data", "failed")


def test_the_demo_reading_has_moved(trueup, demo_store):
    [row] = trueup.sql("FROM constants WHERE recorded = 900", "--store", demo_store)
    assert (row["value"], row["floor_s"], row["recorded_on"]) == (360, 180, "2026-05-14")
    assert row["set_at"].startswith("2026-05-14")
    assert row["reading"] < 90
    moved, oversized = (
        trueup.sql(
            f"SELECT DISTINCT cause FROM results WHERE verdict = 'fail' AND check_id = '{check}'",
            "--store",
            demo_store,
        )
        for check in ("constants/reading-moved", "probes/startup-budget-oversized")
    )
    assert len(moved) == 1
    assert moved[0] in oversized
