"""A temporary PostgreSQL server for tests, which listens only on a Unix socket in its own directory."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory


def find_postgres_binaries():
    """Return the directory that contains `initdb`, or None."""
    candidates = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).parent for path in candidates if path), None)


@contextmanager
def run_postgres_server(fsync=False):
    """Yield a function that creates an empty schema and returns its URL."""
    user = None if os.getuid() else "postgres"  # PostgreSQL refuses to run as root
    schema_indexes = count()
    with TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_program(program, *arguments):
            subprocess.run(
                [find_postgres_binaries() / program, *arguments],
                user=user,
                cwd=directory,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        def create_schema():
            name = f"test{next(schema_indexes)}"
            run_program("psql", "-h", directory, "-U", "tester", "-c", f"CREATE SCHEMA {name}", "postgres")
            return f"postgresql://tester@/postgres?host={directory}&options=-csearch_path%3D{name}"

        run_program(
            "initdb", "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"
        )
        # A time zone far from UTC exposes any timestamp that is read without its zone.
        options = f"-k {directory} -h '' -c timezone=Asia/Tokyo -c max_connections=200 -c fsync={fsync}"
        run_program("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")
        try:
            yield create_schema
        finally:
            run_program("pg_ctl", "-D", "data", "-m", "immediate", "stop")
