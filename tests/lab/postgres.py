"""A real PostgreSQL, with a role that can only read."""

import copy
import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.lab.programs import program
from tests.lab.servers import Server, free_ports
from tests.support import write

OWNER = "postgres"
READER = "reader"
PASSWORD = "lab-only-password"


class Postgres(Server):
    """Use it in a `with` block. `database()` makes an empty one, whose future tables `reader` may select."""

    def __init__(self):
        initdb, postgres = program("initdb"), program("postgres")
        # Not pytest's folder, which only its owner can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="trueup-postgres-"))
        self.port = free_ports(1)[0]
        self._numbers = itertools.count(1)
        data, password = self.folder / "data", self.folder / "password"
        password.write_text(PASSWORD)
        user = {"cwd": self.folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256"]
        subprocess.run(
            [initdb, *options, f"--username={OWNER}", f"--pwfile={password}", data],
            check=True,
            capture_output=True,
            **user,
        )
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "wal_level": "logical",
            "autovacuum": "off",
        }
        command = [postgres, "-D", data, *(f"--{name}={value}" for name, value in settings.items())]
        super().__init__(command, ready_url=None, log=self.folder / "postgres.log", **user)

    def dsn(self, database="postgres", user=READER, password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres", user=OWNER):
        return psycopg.connect(self.dsn(database, user), autocommit=True, connect_timeout=5)

    def run(self, database, statements):
        """Run SQL as the owner."""
        with self.connect(database) as connection:
            connection.execute(statements)

    def database(self, name=None):
        name = name or f"db{next(self._numbers)}"
        self.run("postgres", f'CREATE DATABASE "{name}"')
        self.run(
            name,
            f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {READER};"
            f"ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO {READER}",
        )
        return name

    @contextmanager
    def standby(self):
        """A streaming standby of this server."""
        follower = copy.copy(self)
        follower.port, data = free_ports(1)[0], self.folder / "standby"
        backup = [program("postgres").with_name("pg_basebackup"), "--no-sync", "--checkpoint=fast", "-R"]
        subprocess.run([*backup, "-d", self.dsn(user=OWNER), "-D", data], check=True, **self._process_options)
        follower.command = [*self.command, "-D", str(data), f"--port={follower.port}"]
        follower.folder = data
        try:
            yield Server.start(follower)
        finally:
            follower.stop()

    @contextmanager
    def pooled(self):
        """PgBouncer in transaction mode, with one connection to this server for all its clients."""
        bouncer, pgbouncer = copy.copy(self), program("pgbouncer")
        bouncer.port, bouncer.folder = free_ports(1)[0], self.folder / "pgbouncer"
        settings = f"""
            [databases]
            * = host=127.0.0.1 port={self.port}
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = {bouncer.port}
            unix_socket_dir =
            auth_type = scram-sha-256
            auth_file = {bouncer.folder / "users"}
            pool_mode = transaction
            default_pool_size = 1
        """
        users = "".join(f'"{user}" "{PASSWORD}"\n' for user in (OWNER, READER))
        write(bouncer.folder, {"pgbouncer.ini": settings, "users": users})
        bouncer.command = [str(pgbouncer), str(bouncer.folder / "pgbouncer.ini")]
        bouncer._process_options = self._process_options | {
            "env": {"LD_LIBRARY_PATH": pgbouncer.parents[1] / "lib"}
        }
        try:
            yield Server.start(bouncer)
        finally:
            Server.stop(bouncer)

    def start(self):
        super().start()
        self.run("postgres", f"CREATE ROLE {READER} LOGIN PASSWORD '{PASSWORD}'")
        return self

    def stop(self):
        # Killed outright, it would leave its children and shared memory behind.
        if self.running:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _answers(self):
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True
