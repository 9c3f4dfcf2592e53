"""Working with stored user data in tests: the release fixture, raw SQL and the command line."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from click.testing import CliRunner

from eventnest.app.cli.main import main

RELEASE_DIRECTORY = Path(__file__).parents[1] / "core/store/released/b1474b3"
# The directory in which the release wrote the fixture. It occurs in stored model paths.
RECORDED_ROOT = "/tmp/eventnest-b1474b3"


def run_command(*arguments):
    """Run the command line in this process. An exception that would be a traceback propagates."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def execute_sql(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def read_tree(directory):
    """Return the content of each file under `directory`, and None for each subdirectory."""
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() if path.is_file() else None
        for path in directory.rglob("*")
    }


def install_release(directory):
    """Copy the fixture as if the release had written it in `directory`. Return the database's path."""
    shutil.copytree(RELEASE_DIRECTORY, directory)
    for path in directory.rglob("*.json"):
        path.write_bytes(path.read_bytes().replace(RECORDED_ROOT.encode(), bytes(directory)))
    for name in ("eventnest.db", "retrained.backup.db"):
        statement = "UPDATE projects SET model = replace(model, ?1, ?2), tagger = replace(tagger, ?1, ?2)"
        execute_sql(directory / name, statement, RECORDED_ROOT, str(directory))
    return directory / "eventnest.db"
