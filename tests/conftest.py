import tarfile
from functools import cache
from pathlib import Path

import postgres_server
import pytest
from hypothesis import HealthCheck, settings
from sample_documents import DATA

import eventnest
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database
from eventnest.core.store.location import LOCATION_VARIABLE

DATABASE_TEST_DIRECTORIES = [Path(__file__).parent / "core" / name for name in ("store", "curation")]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolate_default_database(tmp_path, monkeypatch):
    """Point the default database at `tmp_path`, so that no test opens the developer's."""
    monkeypatch.setenv(LOCATION_VARIABLE, str(tmp_path / "default.db"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def extract_public_archive(tmp_path_factory):
    """Return a function that extracts a public archive, such as `corpora/ge11`, and returns its parent."""
    directory = tmp_path_factory.mktemp("public")

    @cache
    def extract_archive(name):
        path = DATA / f"{name}.tar.gz"
        if not path.exists():
            pytest.skip(f"the public corpora are not part of this repository, and {path} is absent")
        with tarfile.open(path) as archive:
            archive.extractall(directory, filter="data")
        return directory

    return extract_archive


@pytest.fixture(scope="session")
def engine():
    return eventnest.load()


@pytest.fixture(scope="session")
def postgresql():
    if not postgres_server.find_postgres_binaries():
        pytest.skip("PostgreSQL is not installed")
    with postgres_server.run_postgres_server() as create_database:
        yield create_database


def pytest_generate_tests(metafunc):
    """Run the tests under `DATABASE_TEST_DIRECTORIES` on both SQLite and PostgreSQL."""
    is_database_test = any(map(metafunc.definition.path.is_relative_to, DATABASE_TEST_DIRECTORIES))
    if (
        is_database_test
        and "location" in metafunc.fixturenames
        and not metafunc.definition.get_closest_marker("sqlite")
    ):
        metafunc.parametrize("location", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def location(request, tmp_path):
    is_postgresql = getattr(request, "param", None) == "postgresql"
    return request.getfixturevalue("postgresql")() if is_postgresql else tmp_path / "test.db"


@pytest.fixture
def project(location):
    database = Database(location)
    yield Project.create(database, "Test")
    database.close()
