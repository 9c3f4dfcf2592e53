"""An upload's report and its suggestions survive navigation and a server restart."""

import re
from contextlib import closing

from driver import MODEL_LOAD_TIMEOUT_MS, CuratorDriver, Server
from playwright.sync_api import expect
from sample_documents import write_files

from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database

DOCUMENT_COUNT = 100


def count_unread_documents(project):
    return sum(entry.summary.has_stale_sentences for entry in Catalog(project).list_documents())


def test_an_upload_survives_navigation_and_a_restart(page, tmp_path):
    text = "IL-4 induces phosphorylation of STAT6."
    files = {f"paper{index}.txt": text for index in range(DOCUMENT_COUNT)}
    files |= {"bad.txt": text, "bad.a1": "T1\tProtein 0 999\tIL-4\n"}
    write_files(tmp_path, files)
    with closing(Database(tmp_path / "upload.db")) as database, Server(database.path) as server:
        project = Project.create(database, "Papers", model="graph")
        page.goto(f"{server.url}/documents")
        page.locator("input[type=file]").set_input_files([tmp_path / name for name in files])
        expect(page.get_by_test_id("stFileChip").first).to_be_visible()
        page.wait_for_load_state("networkidle")
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.get_by_text(re.compile("Importing|Added"))).to_be_visible()
        page.get_by_text("Not started").click()
        expect(page.get_by_text(f"Added {DOCUMENT_COUNT} documents.")).to_be_visible(
            timeout=MODEL_LOAD_TIMEOUT_MS
        )
        server.kill()
        assert count_unread_documents(project) > 0

        server.start()
        page.goto(f"{server.url}/explore")
        expect(page.locator(".st-key-unread-notice")).to_contain_text("The model has not read")
        CuratorDriver(page, server).navigate_to("Documents")
        expect(page.get_by_text("bad.a1, line 1")).to_be_visible()
        page.get_by_role("button", name="Dismiss").click()
        expect(page.get_by_text("bad.a1, line 1")).to_have_count(0)
        CuratorDriver(page, server).navigate_to("Explore")
        expect(page.get_by_text(f"{2 * DOCUMENT_COUNT} events")).to_be_visible(timeout=MODEL_LOAD_TIMEOUT_MS)
        expect(page.locator(".st-key-unread-notice")).to_have_count(0)
        assert count_unread_documents(project) == 0
