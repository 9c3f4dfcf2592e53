from contextlib import closing

import pytest

from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database


@pytest.fixture
def project(tmp_path):
    with closing(Database(tmp_path / "editor.db")) as database:
        yield Project.create(database, "Editor")
