"""Takes screenshots of the app with the sample documents. Run by scripts/screenshots."""

import os
import sys
import tempfile
from pathlib import Path

from driver import MODEL_LOAD_TIMEOUT_MS, CuratorDriver, Server, launch_chromium
from sample_documents import ROOT
from team_server import run_team_server, sign_in

import eventnest
from eventnest.core.curation.access import get_local_user, parse_user, set_role
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import DEFAULT_PROJECT, Project
from eventnest.core.curation.samples import load_sample_documents
from eventnest.core.curation.suggestion_generation import generate_suggestions
from eventnest.core.curation.teams import assignment
from eventnest.core.store.database import Database

LEAD = "lead@example.org"
CURATORS = ["first@example.org", "second@example.org"]
MANUAL_SCREENSHOTS = {
    "adjudicate",
    "editor",
    "editor-dark",
    "mark",
    "link",
    "reject-all",
    "protein",
    "history",
    "documents",
    "network",
    "evaluate",
    "demo",
}
HIDE_DATABASE_PATH_CSS = ".st-key-editor-footer [data-testid=stText] { visibility: hidden; }"


def visit_solo_pages(curator):
    """Yield the name of each screenshot when the page is in the state that it shows."""
    page = curator.page
    curator.press("Enter", "Enter", "a", "Shift+j", "j")
    curator.wait_until_saved()
    yield "editor"
    curator.click_center(curator.locate_word("contrast"))
    yield "mark"
    curator.press("Escape")
    row = page.locator('[data-sentence="1"]')
    curator.click_center(row.get_by_text("increased", exact=True))
    curator.drag(
        row.locator(".trigger", has_text="Pos reg").locator(".mention-label"), curator.locate_label("T3")
    )
    yield "link"
    curator.choose_option("Cause")
    curator.wait_until_saved()
    curator.click_center(page.locator('[data-sentence="6"]').get_by_text("expression", exact=True))
    curator.press("Shift+r")
    yield "reject-all"
    curator.press("Escape")
    curator.click_center(page.locator('[data-sentence="6"]').get_by_text("SOCS1", exact=True))
    curator.press("i")
    curator.dialog.get_by_role("textbox").fill("HGNC:19383")
    yield "protein"
    curator.press("Escape", "h")
    yield "history"
    curator.press("Escape", "?")
    yield "keys"
    curator.press("Escape")
    page.get_by_role("button", name="Download…").click()
    yield "download"
    page.keyboard.press("Escape")
    curator.navigate_to("Evaluate")
    page.get_by_role("button", name="Compare").click()
    page.locator("button.row").first.wait_for(timeout=MODEL_LOAD_TIMEOUT_MS)
    yield "evaluate"
    page.locator("button.row").first.click()
    yield "error"
    page.keyboard.press("Escape")
    curator.navigate_to("Retrain")
    yield "retrain"
    curator.navigate_to("Documents")
    page.get_by_role("tab", name="Paste").click()
    page.get_by_role("button", name="Export").click()
    yield "paste"
    page.keyboard.press("Escape")
    curator.navigate_to("Project")
    page.get_by_role("tab", name="Model").click()
    yield "model"
    for title in ("Documents", "Queue", "Project", "Explore"):
        curator.navigate_to(title)
        yield title.lower()
    page.get_by_text("Network", exact=True).click()
    yield "network"
    page.set_viewport_size({"width": 1280, "height": 1400})
    curator.navigate_to("Demo")
    page.get_by_text("The restored A2").wait_for(timeout=MODEL_LOAD_TIMEOUT_MS)
    yield "demo"


def visit_team_pages(page, server, project):
    """Like `visit_solo_pages`. Two curators finish two documents, and differ on one sentence of each."""
    page.goto(server.url)
    page.get_by_role("button", name="Sign in").wait_for()
    yield "sign-in"
    lead = sign_in(page, server, LEAD).wait_until_ready()
    page.goto(f"{server.url}/assign?project={project.id}")
    yield "assign"
    assignment.assign_documents(project, list(project.list_documents())[:2], CURATORS)
    for email in CURATORS:
        curator_project = Project(project.database, project.id, parse_user(email), True)
        for document_id in curator_project.list_documents():
            events = curator_project.review(document_id).document.events
            event_id = next(event.id for event in events if len(event.arguments) > 1)
            if email == CURATORS[0]:
                curator_project.apply(document_id, "reject", id=event_id)
            else:
                curator_project.apply(document_id, "set_flag", id=event_id, flag="Speculation")
            curator_project.apply(document_id, "finish")
    page.set_viewport_size({"width": 1280, "height": 1000})
    for name in ("people", "adjudicate"):
        page.goto(f"{server.url}/{name}?project={project.id}")
        page.locator("h3").wait_for()
        yield name
    page.get_by_text("Agreement", exact=True).click()
    yield "agreement"
    lead.navigate_to("Progress")
    yield "progress"


def take_screenshots(page, names, suffix, output_directory):
    for name in names:
        is_requested = output_directory or name + suffix in MANUAL_SCREENSHOTS
        page.wait_for_timeout(2000 if is_requested else 1000)
        if is_requested:
            page.screenshot(
                path=Path(output_directory or ROOT / "docs/images") / f"{name}{suffix}.png",
                style=HIDE_DATABASE_PATH_CSS,
            )
    page.close()


def main(output_directory=None):
    os.environ["LOGNAME"] = "curator"  # the name that the history shows
    pipeline = eventnest.load()
    with tempfile.TemporaryDirectory() as temporary_directory, launch_chromium() as browser:
        database = Database(Path(temporary_directory) / "eventnest.db")
        with Server(database.path) as server:
            for scheme, suffix, name in (("light", "", DEFAULT_PROJECT), ("dark", "-dark", "Signalling")):
                project = Project.create(database, name)
                document_ids = import_documents(
                    project, [document.strip_events() for document in load_sample_documents()]
                ).new
                list(generate_suggestions(project, document_ids, lambda: pipeline))
                page = browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme=scheme)
                take_screenshots(
                    page,
                    visit_solo_pages(CuratorDriver(page, server).open_document(project, document_ids[0])),
                    suffix,
                    output_directory,
                )
        take_team_screenshots(browser, Path(temporary_directory), output_directory)


def take_team_screenshots(browser, temporary_directory, output_directory):
    database = Database(temporary_directory / "team.db")
    for email in (LEAD, *CURATORS):
        set_role(database, get_local_user(), email, email == LEAD)
    with run_team_server(database.path) as server:
        for scheme, suffix in (("light", ""), ("dark", "-dark")):
            project = Project.create(database, scheme)
            import_documents(project, load_sample_documents())
            page = browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme=scheme)
            take_screenshots(page, visit_team_pages(page, server, project), suffix, output_directory)


if __name__ == "__main__":
    main(*sys.argv[1:])
