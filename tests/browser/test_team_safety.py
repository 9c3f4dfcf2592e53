"""Sign-in, permissions and the lead's pages, under expiry, provider errors and repeated clicks."""

import itertools
import time

import pytest
from playwright.sync_api import expect
from polling import wait_until
from sample_documents import build_sample_document
from team_server import restore_sign_in, run_team_server, sign_in, submit_sign_in

from eventnest.core.curation.access import get_local_user, list_users, parse_user, set_role, set_roles
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.teams import assignment
from eventnest.core.store.database import Database

CURATOR_A, CURATOR_B, LEAD = "a@example.org", "b@example.org", "lead@example.org"
TOKEN_LIFETIME_SECONDS = 20
# The second half of a double click, on the button that replaces the clicked one.
CLICK_ON_MOUNT = """(selector) => new MutationObserver((_, observer) => {
  const button = document.querySelector(selector);
  if (button) { observer.disconnect(); button.click(); }
}).observe(document.body, { childList: true, subtree: true, attributes: true })"""
_project_counter = itertools.count(1)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("team") / "team.db")
    set_role(database, get_local_user(), LEAD, True)
    Project.create(database, "Empty")
    yield database
    database.close()


@pytest.fixture(scope="module")
def server(database):
    with run_team_server(database.path) as server:
        yield server


@pytest.fixture
def project(database):
    set_roles(database, get_local_user(), {CURATOR_A: False, CURATOR_B: False, LEAD: True})
    project = Project.create(database, f"Team {next(_project_counter)}")
    import_documents(project, [build_sample_document()])
    return project


def assign_document(project, email):
    """Return the project as `email` sees it, and the ID of that user's version."""
    assignment.assign_documents(project, list(project.list_documents()), [email])
    curator_project = Project(project.database, project.id, parse_user(email), True)
    return curator_project, min(curator_project.list_documents())


def open_page(page, server, project, path, email=LEAD):
    restore_sign_in(page, server, email)
    page.goto(f"{server.url}/{path}?project={project.id}")


def click_twice(page, button):
    """Click the position of `button` twice, with the interval of a slow double click."""
    box = button.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(300)


def test_a_provider_error_is_reported(page, server, project):
    message = page.get_by_text("The sign-in did not complete")
    try:
        server.failing_paths.add("/.well-known/openid-configuration")
        page.goto(server.url)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("The sign-in provider is unavailable")).to_be_visible()
        server.failing_paths = {"/oauth2/token"}
        page.wait_for_function("'eventnestSignInListener' in window")
        submit_sign_in(page, server, LEAD)
        expect(message).to_be_visible()
    finally:
        server.failing_paths.clear()
    submit_sign_in(page, server, LEAD)
    expect(page.get_by_text("no documents yet")).to_be_visible()
    page.wait_for_function("'eventnestSignInListener' in window")
    page.goto(f"{server.url}/sign-out")
    page.get_by_role("button", name="End session").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    page.wait_for_timeout(500)
    expect(message).to_have_count(0)


def test_an_edit_after_expiry_is_saved_only_after_the_next_sign_in(page, server, project):
    curator_project, document_id = assign_document(project, CURATOR_A)
    curator = sign_in(page, server, CURATOR_A, lifetime_seconds=TOKEN_LIFETIME_SECONDS)
    expires_at = time.time() + TOKEN_LIFETIME_SECONDS
    curator.open_document(project, document_id)
    page.wait_for_timeout(1000 * max(0, expires_at - time.time()))
    curator.press("Enter")
    expect(page.get_by_text("Your sign-in has expired")).to_be_visible()
    assert curator_project.review(document_id).finished == set()
    submit_sign_in(page, server, CURATOR_A)
    wait_until(lambda: curator_project.review(document_id).finished == {0}, page=page)


def test_the_open_tab_of_a_removed_user_saves_nothing_until_the_user_is_listed_again(page, server, project):
    curator_project, document_id = assign_document(project, CURATOR_A)
    curator = restore_sign_in(page, server, CURATOR_A).open_document(project, document_id)
    set_role(project.database, get_local_user(), CURATOR_A, None)
    curator.press("Enter")
    expect(page.get_by_text("is not on this server's list")).to_be_visible()
    expect(page.get_by_text("STAT6")).to_have_count(0)
    assert curator_project.review(document_id).finished == set()
    set_role(project.database, get_local_user(), CURATOR_A, False)
    page.reload()
    wait_until(lambda: curator_project.review(document_id).finished == {0}, page=page)


def test_a_curator_is_notified_when_the_open_document_is_withdrawn(page, server, project):
    _, document_id = assign_document(project, CURATOR_A)
    curator = restore_sign_in(page, server, CURATOR_A).open_document(project, document_id)
    assert assignment.withdraw_assignments(project, CURATOR_A) == 1
    curator.press("Enter")
    expect(page.get_by_text("not assigned to you").first).to_be_visible()
    assert project.review(min(project.list_documents())).record.log == ()


def test_a_curator_cannot_open_the_pages_of_a_lead(page, server, project):
    assign_document(project, CURATOR_A)
    curator = restore_sign_in(page, server, CURATOR_A)
    for path in ("people", "assign", "adjudicate", "retrain", "evaluate"):
        page.goto(f"{server.url}/{path}?project={project.id}")
        expect(page.get_by_text("Page not found")).to_be_visible()
    curator.wait_until_ready()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)


def test_the_open_dialog_of_a_demoted_lead_changes_nothing(page, server, project):
    open_page(page, server, project, "people")
    page.locator(".st-key-user-0").get_by_role("button", name="Remove").click()
    confirm_button = page.get_by_role("dialog").get_by_role("button", name="Remove")
    expect(confirm_button).to_be_visible()
    set_role(project.database, get_local_user(), LEAD, False)
    confirm_button.click()
    expect(page.get_by_text(f"{CURATOR_B} · curator")).to_have_count(0)
    assert CURATOR_A in list_users(project.database)


def test_a_double_click_settles_one_sentence_which_can_be_undone(page, server, project):
    (first_project, first_id), (second_project, second_id) = (
        assign_document(project, email) for email in (CURATOR_A, CURATOR_B)
    )
    for event_id in ("E1", "E3"):
        second_project.apply(second_id, "reject", id=event_id)
    first_project.apply(first_id, "finish")
    second_project.apply(second_id, "finish")
    document_id = min(project.list_documents())
    open_page(page, server, project, "adjudicate")
    expect(page.get_by_role("button", name="Settle the sentence")).to_be_visible()
    page.evaluate(CLICK_ON_MOUNT, f'[class*="st-key-take-{document_id}-1-"] button')
    page.get_by_role("button", name="Take this version").first.click()
    expect(page.get_by_text("The second click was ignored")).to_be_visible()
    assert project.review(document_id).finished == {0}
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("2 to settle")).to_be_visible()
    assert project.review(document_id).finished == set()

    project.apply(document_id, "finish", sentence=0)
    first_project.apply(first_id, "set_flag", id="E2", flag="Negation")
    page.reload()
    expect(page.get_by_text(f"Sentence 1 was changed by {CURATOR_A} after it was settled")).to_be_visible()
    expect(page.locator(".st-key-version-0")).to_contain_text("The project's version")


def test_removal_is_confirmed_and_unblocks_merge(page, server, project):
    (first_project, first_id), (second_project, second_id) = (
        assign_document(project, email) for email in (CURATOR_A, CURATOR_B)
    )
    first_project.apply(first_id, "accept", id="E1")
    second_project.apply(second_id, "finish")
    open_page(page, server, project, "people")
    page.locator(".st-key-user-0").get_by_role("button", name="Remove").click()
    confirm_button = page.get_by_role("button", name="Remove and close their versions")
    expect(confirm_button).to_be_visible()
    assert CURATOR_A in list_users(project.database)
    confirm_button.click()
    expect(page.get_by_text(f"{CURATOR_A} · curator")).to_have_count(0)
    page.goto(f"{server.url}/adjudicate?project={project.id}")
    page.get_by_role("button", name="Merge all that is agreed").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert len(first_project.review(first_id).record.log) == 1


def test_assigning_keeps_the_count_and_ignores_a_double_click(page, server, project):
    import_documents(project, [build_sample_document(f"more {index}") for index in range(5)])
    page.set_viewport_size({"width": 1280, "height": 800})
    open_page(page, server, project, "assign")
    page.get_by_label("The first").fill("2")
    page.get_by_test_id("stMultiSelect").locator("input").fill(CURATOR_A)
    page.get_by_role("option", name=CURATOR_A).click()
    page.keyboard.press("Escape")
    button = page.get_by_role("button", name="Assign 2 documents")
    expect(button).to_be_enabled()
    table = page.get_by_test_id("stDataFrame")
    table.hover()
    toolbar, box = table.get_by_test_id("stElementToolbar").bounding_box(), button.bounding_box()
    assert toolbar["y"] >= box["y"] + box["height"]
    click_twice(page, button)
    expect(page.get_by_text("4 matching documents")).to_be_visible()
    expect(button).to_be_enabled()
    assert len(assignment.open_curator_view(project, CURATOR_A).list_documents()) == 2
