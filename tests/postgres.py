"""A PostgreSQL server of our own, in a temporary folder and on a free loopback port."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

_USUAL = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/local/pgsql/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def programs():
    """The folder that holds `initdb` and `postgres`, or None."""
    if os.name != "posix":  # the server is stopped by signals, and started as another user
        return None
    on_path = [Path(found).resolve().parent] if (found := shutil.which("initdb")) else []
    installed = [folder for pattern in _USUAL for folder in sorted(Path("/").glob(pattern), reverse=True)]
    return next((folder for folder in on_path + installed if (folder / "postgres").exists()), None)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class PostgresServer:
    """`settings` are the server's own. Without `fsync="off"` it is as durable as a real one."""

    def __init__(self, **settings):
        self._folder = Path(tempfile.mkdtemp(prefix="functionz-postgres-"))
        self._user = {}
        if os.geteuid() == 0:  # it refuses to run as root
            import pwd

            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.port = _free_port()
        place = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self._settings = [f"--{name}={value}" for name, value in (place | settings).items()]
        self._numbers = itertools.count()
        self._process = None

    def __enter__(self):
        options = ("--username=functionz", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        if self._spawn("initdb", *options).wait():
            raise RuntimeError(f"initdb failed: {self._log()}")
        # From 15, the default is to log every page, which is slower for a small database.
        major = float((self._folder / "data/PG_VERSION").read_text())
        self._strategy = "STRATEGY FILE_COPY" if major >= 15 else ""
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self._folder)

    def start(self):
        import psycopg

        self._process = self._spawn("postgres", *self._settings)
        while self._process.poll() is None:
            try:
                return self.sql("SELECT 1")
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start: {self._log()}")

    def stop(self, *, crash=False):
        """With `crash` it writes no checkpoint, and has to recover at its next start."""
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait()

    @contextmanager
    def bouncer(self, program):
        """PgBouncer in transaction mode, whose two server connections take turns. Gives its port."""
        port = _free_port()
        settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": port,
            "unix_socket_dir": "",
            "auth_type": "any",
            "pool_mode": "transaction",
            "default_pool_size": 2,
            "server_round_robin": 1,
        }
        lines = ["[databases]", f"* = host=127.0.0.1 port={self.port} user=functionz", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        (file := self._folder / "pgbouncer.ini").write_text("\n".join(lines))
        with subprocess.Popen([program, "--quiet", file], **self._user) as process:
            try:
                while process.poll() is None and not _answers(port):
                    time.sleep(0.05)
                yield port
            finally:
                process.kill()

    def pids(self):
        """The server's processes."""
        return [self._process.pid, *(pid for (pid,) in self.sql("SELECT pid FROM pg_stat_activity"))]

    def url(self, database):
        return f"postgresql+psycopg://functionz@127.0.0.1:{self.port}/{database}"

    def create(self, template="template0"):
        """The URL of a new database. `template` is another one's name or URL."""
        name = f"library_{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} TEMPLATE {template.rpartition('/')[2]} {self._strategy}")
        return self.url(name)

    def drop(self, url):
        self.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def sql(self, query, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database).replace("+psycopg", ""), autocommit=True) as connection:
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else None

    def _spawn(self, program, *arguments):
        with (self._folder / "log").open("ab") as log:
            command = [programs() / program, "-D", self._folder / "data", *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log, cwd=self._folder, **self._user)

    def _log(self):
        return (self._folder / "log").read_text()[-2000:]
