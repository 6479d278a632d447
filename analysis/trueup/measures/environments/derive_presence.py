"""Whether a cluster stands behind each environment: present, confirmed absent, or could not look."""

from collections import Counter
from collections.abc import Iterable

from trueup.measures.environments.aws import NOUNS, inventory
from trueup.measures.registry import derives
from trueup.store.database import Database, Record
from trueup.tables.aws import EnvironmentPresence, Presence
from trueup.wording import some_of

_NEVER_ASKED = "no cluster or account was asked. Give it a `context`, `dump` or `aws` in trueup.toml"


@derives(EnvironmentPresence)
def environment_presence(db: Database) -> Iterable[EnvironmentPresence]:
    sources = db.rows(
        "SELECT * FROM sources WHERE kind IN ('cluster', 'aws') ORDER BY captured_at DESC, source"
    )
    for env in (row["env"] for row in db.rows("SELECT env FROM environments")):
        answers = [_answer(db, source) for source in sources if source["env"] == env]
        never = EnvironmentPresence(env=env, presence="unknown", observed=_NEVER_ASKED)
        yield _weightiest(db, answers) if answers else never


def _weightiest(db: Database, answers: list[EnvironmentPresence]) -> EnvironmentPresence:
    """Presence wins, unless it was seen long before the absence. `answers` come newest first."""
    absent = next((answer for answer in answers if answer.presence == "absent"), None)
    for answer in (answer for answer in answers if answer.presence == "present"):
        if not (
            absent
            and absent.seen_at
            and answer.seen_at
            and absent.seen_at - answer.seen_at > db.config.max_age
        ):
            return answer
    return absent or answers[0]


def _answer(db: Database, source: Record) -> EnvironmentPresence:
    presence: Presence = "unknown"
    if source["status"] == "failed":
        observed = source["detail"]
    elif db.has_timed_out(source):
        observed = f"{source['source']} is older than max_age. Collect again"
    elif source["kind"] == "aws":
        presence, observed = _in_account(db, source)
    elif source["target"] == "dump":
        presence, observed = "present", f"its cluster gave a dump on {source['captured_at']:%Y-%m-%d}"
    else:
        presence, observed = "present", f"its cluster answered ({source['target']})"
    return EnvironmentPresence(
        env=source["env"],
        presence=presence,
        observed=observed,
        source=source["source"],
        seen_at=source["captured_at"],
    )


def _in_account(db: Database, source: Record) -> tuple[Presence, str]:
    def rows(table: str) -> list[Record]:
        return db.rows(
            f"SELECT * FROM {table} WHERE source = $source ORDER BY ALL", {"source": source["source"]}
        )

    if not (accounts := rows("aws_accounts")):
        return "unknown", "the account was not confirmed"
    account, env = accounts[0], source["env"]
    where = f"account {account['account']} ({', '.join(account['regions'])})"
    resources = [row for row in rows("aws_resources") if env in row["owners"] or row["doubtful"]]
    clusters = [row for row in resources if row["service"] == "eks"]
    if own := [row for row in clusters if env in row["owners"]]:
        return "present", f"{where} holds EKS cluster {_names(own)}"

    covered = {(row["kind"], row["namespace"]) for row in rows("coverage")}
    for service, region in ((service, region) for service in NOUNS for region in account["regions"]):
        if (service, region) not in covered:
            reasons = [row["reason"] for row in rows("unread") if row["path"] == f"{service} in {region}"]
            return "unknown", ": ".join([f"{service} was not listed in {region}", *reasons])
    if clusters:
        remedy = "Set `cluster` or `tags` in its `aws` table"
        return "unknown", f"{where} holds EKS cluster {_names(clusters)}, which may be another's. {remedy}"
    if nodes := [row for row in resources if row["kubernetes_node"]]:
        return "unknown", f"{where} has Kubernetes nodes outside EKS ({_names(nodes)}). Give it a `context`"
    found = Counter(row["service"] for row in resources)
    if account["selector"]:
        return "absent", f"{where} has no EKS cluster {account['selector']}"
    return "absent", f"{where} has {inventory({service: found[service] for service in NOUNS})}" + (
        " of its own" if any(row["service"] == "eks" for row in rows("aws_resources")) else ""
    )


def _names(resources: list[Record]) -> str:
    return some_of(sorted(row["name"] for row in resources))
