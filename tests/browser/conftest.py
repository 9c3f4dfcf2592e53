import itertools
from contextlib import ExitStack, contextmanager

import pytest
from driver import DEFAULT_TIMEOUT_MS, CuratorDriver, Server, launch_chromium
from sample_documents import build_sample_document, format_event_trees

from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database

_LOCAL_URL_PREFIXES = ("http://127.0.0.1:", "blob:", "data:", "file:")
_project_counter = itertools.count(1)


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("app") / "shared.db"
    Project.create(Database(path), "First")
    with Server(path) as server:
        yield server


@pytest.fixture
def project(server):
    """A new project in the database of the shared `server`."""
    database = Database(server.database)
    yield Project.create(database, f"Test {next(_project_counter)}")
    database.close()


@pytest.fixture
def new_page(browser):
    """A function that opens a page in a separate browser context."""
    with ExitStack() as pages:
        yield lambda: pages.enter_context(open_monitored_page(browser))


@pytest.fixture
def page(new_page):
    return new_page()


@contextmanager
def open_monitored_page(browser):
    """Yield a page that fails its test on an uncaught exception, an alert or a request to another host."""
    context = browser.new_context(viewport={"width": 1400, "height": 900})
    page = context.new_page()
    page.set_default_timeout(DEFAULT_TIMEOUT_MS)
    errors = []

    def check_request(request):
        if not request.url.startswith(_LOCAL_URL_PREFIXES):
            errors.append(request.url)

    def accept_dialog(dialog):
        if dialog.type != "beforeunload":
            errors.append(dialog.message)
        dialog.accept()

    context.on("weberror", lambda error: errors.append(error.error.stack))
    context.on("request", check_request)
    page.on("dialog", accept_dialog)
    yield page
    errors += page.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert errors == []


class DocumentDriver(CuratorDriver):
    """Imports `documents`, opens the first in the editor, and gives access to its stored state."""

    def __init__(self, page, server, project, documents):
        super().__init__(page, server)
        self.project = project
        self.id, *self.other_ids = import_documents(project, documents).new
        self.open_document(project, self.id)

    @property
    def review(self):
        self.wait_until_saved()
        return self.project.review(self.id)

    @property
    def event_trees(self):
        return format_event_trees(self.review.document)


@pytest.fixture
def open_editor(page, server, project):
    return lambda *documents: DocumentDriver(page, server, project, documents)


@pytest.fixture
def curator(open_editor):
    return open_editor(build_sample_document())
