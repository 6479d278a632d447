"""Ask Redis, with bounded waits, and word its refusals."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.retry import Retry

from trueup.config.redis import RedisSettings
from trueup.errors import SourceError


class CommandRefused(SourceError):
    """One command was refused. The connection still works."""


class _NoSuchCommand(CommandRefused):
    pass


class Server:
    def __init__(self, client: Any, variable: str) -> None:
        self._client, self._variable = client, variable
        self._evaluate = "EVAL_RO"
        # Raw replies have one shape in every version of the client.
        client.response_callbacks.clear()

    def clock(self) -> datetime | None:
        """The clock that made the entries' ids, where the user may read it."""
        try:
            seconds, microseconds = self.ask("TIME")
        except CommandRefused:
            return None
        return datetime.fromtimestamp(int(seconds) + int(microseconds) / 1e6, UTC)

    def in_cluster(self) -> bool:
        """HELLO needs no grant. It came with Redis 6, as did the SCAN that finds streams."""
        try:
            hello = self.ask("HELLO", 2)
        except CommandRefused:
            return False
        return bool(hello[hello.index(b"mode") + 1] == b"cluster")

    def script(self, text: str, key: bytes, *arguments: str | int) -> Any:
        try:
            return self.ask(self._evaluate, text, 1, key, *arguments)
        except _NoSuchCommand:
            if self._evaluate == "EVAL":
                raise
        # EVAL_RO came with Redis 7.
        self._evaluate = "EVAL"
        return self.script(text, key, *arguments)

    def ask(self, command: str, *arguments: str | bytes | int) -> Any:
        """Never quote an error's own text: it may hold the address or the user."""
        check = f"Check the URL in ${self._variable}."
        try:
            return self._client.execute_command(command, *arguments)
        except exceptions.AuthenticationError:
            raise SourceError("Redis refused the login", check) from None
        except exceptions.TimeoutError:
            raise SourceError("Redis did not answer in time", f"{check} Or raise --timeout.") from None
        except exceptions.NoPermissionError:
            raise _denial(command) from None
        except exceptions.ResponseError as error:
            raise _refusal(command, error) from None
        except (exceptions.RedisError, OSError, TypeError, ValueError) as error:
            raise SourceError(f"cannot reach Redis ({type(error).__name__})", check) from None


class Keyspace:
    """The servers that hold the keys: every master of a cluster, or else the one that was named."""

    def __init__(self, named: Server, server_at: Callable[[str, int], Server]) -> None:
        self.named, self.masters = named, [named]
        # Why some keys may be on none of `masters`.
        self.gap: str | None = None
        self._slots: list[tuple[range, Server]] = []
        if not named.in_cluster():
            return
        try:
            owners = named.ask("CLUSTER", "SLOTS")
        except CommandRefused:
            self.gap = "only this node of the cluster was read. Grant the user +cluster|slots."
            return
        masters: dict[tuple[str, int], Server] = {}
        for first, last, (host, port, *_), *_replicas in owners:
            address = ((host or b"").decode(), port)
            if address not in masters:
                masters[address] = server_at(*address)
            self._slots.append((range(first, last + 1), masters[address]))
        self.masters = list(masters.values())
        if sum(len(slots) for slots, _ in self._slots) < REDIS_CLUSTER_HASH_SLOTS:
            self.gap = "some slots of the cluster have no master. See `redis-cli --cluster check`."

    def holding(self, key: bytes) -> Server:
        slot = key_slot(key)
        return next((master for slots, master in self._slots if slot in slots), self.named)


def _denial(command: str) -> CommandRefused:
    return CommandRefused(
        f"{command} was denied", f"Grant the user +@read and +{command.lower()} on these keys."
    )


def _refusal(command: str, error: Exception) -> SourceError:
    if "WRONGPASS" in str(error):
        return SourceError("Redis refused the login", "Check the user and the password in the URL.")
    if "ACL failure" in str(error) or "The user executing the script" in str(error):
        return _denial(command)
    if "unknown command" in str(error):
        return _NoSuchCommand(f"this Redis has no {command}", "It is too old, or the command was renamed.")
    if "no such key" in str(error):
        return CommandRefused("there is no such stream", "Check its name and the URL's database number.")
    if "WRONGTYPE" in str(error):
        return CommandRefused("the key is not a stream", "Correct `streams`.")
    if isinstance(error, exceptions.AskError) or str(error).startswith("MOVED"):
        return CommandRefused("another node of the cluster holds it", "Grant the user +cluster|slots.")
    remedy = "Streams need Redis 5. Before Redis 6, give their names in `streams`, without globs."
    return CommandRefused(f"Redis refused {command}", remedy)


@contextmanager
def connect(settings: RedisSettings, timeout_s: float) -> Iterator[Keyspace]:
    variable = settings.url_env
    if not (url := os.environ.get(variable, "").strip()):
        raise SourceError(f"${variable} is not set", "Set it to the server's redis:// or rediss:// URL.")
    with ExitStack() as clients:

        def server(address: str) -> Server:
            return Server(clients.enter_context(_client(address, variable, timeout_s)), variable)

        yield Keyspace(server(url), lambda host, port: server(_at_node(url, host, port)))


def _at_node(url: str, host: str, port: int) -> str:
    """A node that announces no host is at the one that was asked."""
    parts = urlsplit(url)
    login, at, _ = parts.netloc.rpartition("@")
    host = host or parts.hostname or "localhost"
    return parts._replace(netloc=f"{login}{at}{f'[{host}]' if ':' in host else host}:{port}").geturl()


def _client(url: str, variable: str, timeout_s: float) -> redis.Redis:
    try:
        return redis.Redis.from_url(
            url,
            protocol=2,
            socket_timeout=timeout_s,
            socket_connect_timeout=min(timeout_s, 10),
            retry=Retry(NoBackoff(), 0),
        )
    except (ValueError, TypeError):
        remedy = "Write it as redis://USER:PASSWORD@HOST:6379/0, with the password percent-encoded."
        raise SourceError(f"${variable} does not hold a Redis URL", remedy) from None
