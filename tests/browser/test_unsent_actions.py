"""Actions that the server has not received are saved after a restart, or their error is shown."""

import json

import pytest
from driver import CuratorDriver, Server
from playwright.sync_api import expect
from sample_documents import build_sample_document

from eventnest.core.curation.access import get_local_user
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database


def wait_for_connection(page, is_connected):
    states = page.locator('[data-test-connection-state="CONNECTED"]')
    expect(states).to_have_count(int(is_connected), timeout=90_000)


@pytest.fixture
def isolated_project(tmp_path):
    database = Database(tmp_path / "restart.db")
    yield Project.create(database, "Restart")
    database.close()


def test_actions_are_saved_after_a_server_restart(new_page, isolated_project, tmp_path):
    ids = import_documents(isolated_project, map(build_sample_document, ["idle", "offline", "reloaded"])).new
    with Server(tmp_path / "restart.db") as server:
        idle, offline, reloaded = tabs = [
            CuratorDriver(new_page(), server).open_document(isolated_project, id) for id in ids
        ]
        server.kill()
        for tab in tabs:
            wait_for_connection(tab.page, False)
        for tab in (offline, reloaded):
            tab.page.locator(".editor").dispatch_event("keydown", {"key": "r"})
            expect(tab.page.locator(".save-status")).to_contain_text("1 change not saved")
        reloaded.page.goto("about:blank")
        server.start()
        reloaded.open_document(isolated_project, ids[2])
        wait_for_connection(idle.page, True)
        idle.press("a")
        for tab in tabs:
            tab.wait_until_saved()
        assert [isolated_project.review(id).statuses["E1"] for id in ids] == [
            "accepted",
            "rejected",
            "rejected",
        ]
        assert [len(isolated_project.review(id).record.log) for id in ids] == [1, 1, 1]


def test_the_error_of_an_action_is_shown_after_the_document_is_deleted(curator, page):
    curator.wait_until_saved()
    curator.project.remove_document(curator.id)
    curator.press("a")
    expect(page.get_by_text("no documents yet")).to_be_visible()
    expect(page.locator(".transport-notice")).to_contain_text("has been deleted")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.locator(".transport-notice")).to_have_count(0)


def test_actions_stored_by_the_previous_release_are_saved_and_an_invalid_one_is_reported(curator, page):
    curator.wait_until_saved()
    stored_actions = [
        {
            "project": curator.project.id,
            "assigned": False,
            "document": curator.id,
            "seen": 0,
            "operation": operation,
            "values": values,
            "id": f"old-client {number}",
            "client": "old-client",
            "number": number,
            "at": 1_790_000_000_000,
        }
        for number, operation, values in [(1, "reject", {"id": 3}), (2, "reject", {"id": "E3"})]
    ]
    storage_key = f"eventnest {curator.project.database.key} {get_local_user().name}"
    page.evaluate(
        "([key, value]) => sessionStorage.setItem(key, value)", [storage_key, json.dumps(stored_actions)]
    )
    page.reload()
    assert curator.wait_until_ready().review.statuses["E3"] == "rejected"
    expect(page.locator(".transport-notice")).to_contain_text("id: Input should be a valid string")
