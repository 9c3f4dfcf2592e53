"""The workflow of a team, with sign-in."""

import zipfile

import pytest
from playwright.sync_api import expect
from sample_documents import build_sample_document
from team_server import run_team_server, sign_in

from eventnest.core.curation.access import get_local_user, set_role
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database

CURATOR_A, CURATOR_B, LEAD = "a@example.org", "b@example.org", "lead@example.org"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(Database(tmp_path_factory.mktemp("team") / "team.db"), "Secret project")
    import_documents(project, [build_sample_document("secret")])
    for email in (CURATOR_A, LEAD):
        set_role(project.database, get_local_user(), email, email == LEAD)
    return project


@pytest.fixture(scope="module")
def server(project):
    with run_team_server(project.database.path) as server:
        yield server


def test_no_project_data_is_sent_to_an_unlisted_user(page, server):
    received_frames = []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda frame: received_frames.append(frame))
    )
    for path in ("", "documents", "?project=1&document=1", "people"):
        page.goto(f"{server.url}/{path}")
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    sign_in(page, server, "unlisted@example.org")
    expect(page.get_by_text("unlisted@example.org is not on this server's list")).to_be_visible()
    assert received_frames and not [
        frame for frame in received_frames if b"ecret" in frame or b"STAT6" in frame
    ]


def test_assigned_versions_are_adjudicated_and_exported(new_page, server, project):
    lead = sign_in(new_page(), server, LEAD).wait_until_ready()
    page = lead.page
    page.goto(f"{server.url}/people")
    page.get_by_label("Email address").fill(CURATOR_B.upper())
    page.get_by_role("button", name="Add as curator").click()
    expect(page.get_by_text(f"{CURATOR_B} · curator")).to_be_visible()

    curator_a = sign_in(new_page(), server, CURATOR_A)
    expect(curator_a.page.get_by_text("assigned to you yet")).to_be_visible()
    expect(curator_a.page.get_by_test_id("stTopNavLink").filter(has_text="Retrain")).to_have_count(0)
    page.goto(f"{server.url}/assign")
    for email in (CURATOR_A, CURATOR_B):
        page.get_by_test_id("stMultiSelect").locator("input").fill(email)
        page.get_by_role("option", name=email).click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Assign 1 document").click()
    expect(page.get_by_text("Made 2 assignments")).to_be_visible()

    curator_a.open_document(project, 1).press("Enter", "r", "Enter")
    curator_a.wait_until_saved()
    curator_b = sign_in(new_page(), server, CURATOR_B).wait_until_ready()
    curator_b.open_document(project, 2)  # the ID of the other curator's version
    expect(curator_b.page.get_by_text(f"the version of {CURATOR_B}")).to_be_visible()
    expect(curator_b.page.locator(".progress")).to_have_text("0 of 2 finished")
    curator_b.press("Enter", "Enter")
    curator_b.wait_until_saved()

    page.goto(f"{server.url}/adjudicate")
    expect(page.get_by_text("1 to settle, 1 agreed")).to_be_visible()
    page.get_by_text("Agreement", exact=True).click()
    expect(page.get_by_text("F1 80.0 over 2 sentences")).to_be_visible()
    lead.navigate_to("Documents")
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_text("nobody has settled it: 1 sentence in 1 document")).to_be_visible()
    page.goto(f"{server.url}/adjudicate")
    expect(page.locator(".st-key-difference-0")).to_contain_text("binding of JAK1 and SOCS1")
    page.locator(".st-key-difference-0 label").click()
    page.get_by_role("button", name="Settle the sentence").click()
    expect(page.get_by_text("0 to settle, 1 agreed, 1 settled")).to_be_visible()
    page.get_by_role("button", name="Merge all that is agreed").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    lead.navigate_to("Documents")
    page.get_by_role("button", name="Export").click()
    with zipfile.ZipFile(
        lead.capture_download(page.get_by_role("button", name="Finished text").click).path()
    ) as archive:
        assert archive.read("secret.a2").count(b"\nE") == 3
    assert [action.curator for action in project.review(1).record.log] == [LEAD, LEAD]

    set_role(project.database, get_local_user(), CURATOR_B, None)
    curator_b.press("o")
    expect(curator_b.page.get_by_text("is not on this server's list")).to_be_visible()
    curator_a.navigate_to("Progress")
    expect(curator_a.page.locator("td", has_text=CURATOR_A)).to_be_attached()
    expect(curator_a.page.locator("td", has_text=CURATOR_B)).to_have_count(0)
    curator_a.navigate_to("Sign out")
    curator_a.page.get_by_role("button", name="End session").click()
    expect(curator_a.page.get_by_role("button", name="Sign in")).to_be_visible()
