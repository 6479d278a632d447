"""A real Redis, with a user who can only read."""

import time
from contextlib import ExitStack, contextmanager

import redis

from tests.lab.programs import program
from tests.lab.servers import Server, free_ports

PASSWORD = "not-a-real-password"
# As docs/delivery.md grants it.
READ_ONLY = ("~*", "+@read", "+eval_ro", "+time", "+select", "+cluster|slots")


class Redis(Server):
    """Use it in a `with` block. `admin` seeds it, and `url` is the reader's."""

    def __init__(self, folder, *, clustered=False):
        self.port, self.bus_port = free_ports(2)
        self.admin = redis.Redis("127.0.0.1", self.port, decode_responses=True, protocol=2, retry=None)
        self.url = self.url_of("reader")
        options = ["--bind", "127.0.0.1", "--port", self.port, "--dir", folder, "--save", ""]
        if clustered:
            options += ["--cluster-enabled", "yes", "--cluster-port", self.bus_port]
        user = ["--user", "reader", "on", f">{PASSWORD}", *READ_ONLY]
        super().__init__([program("redis-server"), *options, *user], ready_url=None, log=folder / "redis.log")

    def url_of(self, user, password=PASSWORD):
        return f"redis://{user}:{password}@127.0.0.1:{self.port}/0"

    def add(self, stream, count=1, *, ago_s=0, fields=None):
        """Append entries whose ids say that they were written `ago_s` ago."""
        at = f"{int((time.time() - ago_s) * 1000)}-*"
        return [self.admin.xadd(stream, fields or {"body": "{}"}, id=at) for _ in range(count)]

    def group(self, stream, name, *, read=0, ack=True):
        """Create a group at the stream's start, and let it read some entries."""
        self.admin.xgroup_create(stream, name, id="0", mkstream=True)
        return self.read(stream, name, read, ack=ack) if read else []

    def read(self, stream, group, count=None, *, ack=True):
        ids = [id for id, _ in self.admin.xreadgroup(group, "one", {stream: ">"}, count=count)[0][1]]
        if ack:
            self.admin.xack(stream, group, *ids)
        return ids

    def _answers(self):
        try:
            return self.admin.ping()
        except redis.ConnectionError:
            return False


@contextmanager
def cluster(folders):
    """A Redis Cluster with a master for each folder."""
    with ExitStack() as stack:
        masters = [stack.enter_context(Redis(folder, clustered=True)) for folder in folders]
        for index, master in enumerate(masters):
            first, end = (16384 * part // len(masters) for part in (index, index + 1))
            master.admin.execute_command("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
            master.admin.execute_command("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        for master in masters[1:]:
            masters[0].admin.execute_command("CLUSTER", "MEET", "127.0.0.1", master.port, master.bus_port)
        deadline = time.monotonic() + 30
        while any("cluster_state:ok" not in one.admin.execute_command("CLUSTER", "INFO") for one in masters):
            assert time.monotonic() < deadline, "the cluster did not form"
            time.sleep(0.1)
        yield masters
