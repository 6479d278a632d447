"""The usual spellings of a service's dependencies."""

import re

from trueup.measures.services.spelling import plain

_SPELLINGS = {
    "mongo": "mongo mongodb mongoose mongosh",
    "redis": "redis ioredis valkey",
    "kafka": "kafka redpanda",
    "rabbitmq": "rabbit rabbitmq rmq amqp",
    "elasticsearch": "elastic elasticsearch opensearch",
    "cassandra": "cassandra",
    "nats": "nats",
    "memcached": "memcached",
    "database": "db database postgres postgresql pg psql prisma typeorm orm sequelize knex drizzle sql mysql "
    "mysqladmin mariadb jdbc r2dbc datasource rds",
}
_KINDS = {word: kind for kind, words in _SPELLINGS.items() for word in words.split()} | {"cache": "redis"}
_FAMILIES = {
    "db": ("mongo", "cassandra"),
    "database": ("mongo", "cassandra"),
    "cache": ("memcached",),
    "broker": ("kafka", "rabbitmq", "nats", "jms"),
}
# Indicators of the process itself.
_LOCAL = re.compile(
    r"ping|ssl|(?:live|readi)nessstate|refreshscope|disk(?:space)?|storage|(?:memory|mem)?(?:heap|rss)?|self|app"
)


def known_kind(text: str) -> str | None:
    """The kind of dependency that a word of `text` names: `ledger-db` and `PrismaHealth` are `database`."""
    words = {word.lower() for word in re.findall(r"r2dbc|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)}
    return next((kind for word, kind in _KINDS.items() if word in words), None)


def is_local(name: str) -> bool:
    return bool(_LOCAL.fullmatch(plain(name)))


def fits(wanted: str, found: str) -> bool:
    """Whether a policy's word stands for a dependency, which is `name` or `kind (name)`."""
    head, _, name = found.removesuffix(")").partition(" (")
    word, kind = plain(wanted), known_kind(head)
    if word in (plain(head), plain(name), plain((name or head).partition(".")[0])):
        return True
    return kind is not None and (kind == _KINDS.get(word) or kind in _FAMILIES.get(word, ()))


def labelled(kind: str | None, name: str) -> str:
    return f"{kind} ({name})" if kind and plain(name) not in _KINDS else kind or name
