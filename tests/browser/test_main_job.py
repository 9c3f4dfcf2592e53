"""End-to-end tests of the main workflow: first start, upload, correction and download."""

import socket
import zipfile

import pytest
from driver import MODEL_LOAD_TIMEOUT_MS, CuratorDriver, Server
from playwright.sync_api import expect
from sample_documents import (
    build_document_with_proteins,
    build_sample_document,
    format_event_trees,
    write_files,
)

import eventnest
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database


def test_upload_correct_reload_restart_and_download(page, tmp_path):
    text = "IL-4 induces phosphorylation of STAT6. JAK1 is a kinase."
    eventnest.write(build_document_with_proteins(text, "IL-4", "STAT6", "JAK1", name="paper"), tmp_path)
    with Server(tmp_path / "new.db") as server:
        page.goto(server.url)
        curator = CuratorDriver(page, server).wait_until_ready()
        expect(page.locator(".event").first).to_be_visible()
        expect(page.frame_locator("iframe.graph").locator("canvas")).to_be_visible()
        expect(page.get_by_text(str(server.database))).to_be_visible()

        curator.upload_files(tmp_path / "paper.txt", tmp_path / "paper.a1")
        page.get_by_role("button", name="Start curating").click(timeout=MODEL_LOAD_TIMEOUT_MS)
        expect(page.locator(".description")).to_have_text(
            ["IL-4 increases [phosphorylation of STAT6]", "phosphorylation of STAT6"]
        )

        curator.press("t")
        curator.choose_option("Negative regulation")
        curator.wait_until_saved()
        curator.press("j", "g")
        curator.choose_option("Cause: JAK1")
        expected_descriptions = [
            "IL-4 decreases [phosphorylation of STAT6 by JAK1]",
            "phosphorylation of STAT6 by JAK1",
        ]
        expect(page.locator(".description")).to_have_text(expected_descriptions)
        curator.wait_until_saved()
        page.reload()
        expect(page.locator(".description")).to_have_text(expected_descriptions)

        page.get_by_role("button", name="Download…").click()
        expect(page.get_by_text("This is a draft")).to_be_visible()
        assert (
            curator.capture_download(page.get_by_role("button", name=".a2").click).suggested_filename
            == "paper.draft.a2"
        )

        server.kill()
        server.start()
        page.reload()
        curator.wait_until_ready().press("Shift+Enter", "Enter")
        expect(page.locator(".progress")).to_have_text("✓ Finished")
        page.get_by_role("button", name="Download…").click()
        download = curator.capture_download(page.get_by_role("button", name=".a2").click)
        download.save_as(tmp_path / download.suggested_filename)
        (document,) = eventnest.read(tmp_path / "paper.a2")
        inner_tree = "Phosphorylation@13(Theme=STAT6@32 Cause=JAK1@39)"
        assert format_event_trees(document) == [
            f"Negative_regulation@5(Theme={inner_tree} Cause=IL-4@0)",
            inner_tree,
        ]

        page.keyboard.press("Escape")
        curator.navigate_to("Documents")
        page.get_by_role("button", name="Export").click()
        curator.capture_download(page.get_by_role("button", name="Finished text").click).save_as(
            tmp_path / "corpus.zip"
        )
        assert eventnest.read(tmp_path / "corpus.zip") == [document]


def test_the_app_listens_on_loopback_only(server):
    """All of 127.0.0.0/8 is loopback on Linux, so a server bound to every interface would accept this."""
    with pytest.raises(OSError, match=r"refused|timed out"):
        socket.create_connection(("127.0.0.2", server.port), timeout=2)


def test_an_archive_with_an_invalid_document_imports_the_valid_ones(curator, page, tmp_path):
    eventnest.write(build_sample_document("good"), tmp_path / "in")
    write_files(tmp_path / "in", {"**bad**.txt": "x", "**bad**.a1": "T1\tProtein 0 1\t:red[y]"})
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for path in (tmp_path / "in").iterdir():
            archive.write(path, path.name)
    curator.upload_files(tmp_path / "in.zip")
    expect(page.get_by_text("Added 1 document.")).to_be_visible()
    expect(page.get_by_text("in.zip/**bad**.a1, line 1: T1 expects ':red[y]'")).to_be_visible()
    assert list(curator.project.list_documents().values()) == ["doc", "good"]


def test_pending_actions_and_undo_survive_a_server_restart(page, tmp_path):
    project = Project.create(Database(tmp_path / "restart.db"), "Restart")
    (id,) = import_documents(project, [build_sample_document()]).new
    with Server(project.database.path) as server:
        curator = CuratorDriver(page, server).open_document(project, id)
        curator.press("r")
        curator.wait_until_saved()
        server.kill()
        curator.press("z", "Shift+j", "r")
        expect(page.locator(".save-status")).to_contain_text("2 changes not saved")
        server.start()
        curator.wait_until_saved()
        assert project.review(id).statuses == {"E1": "suggested", "E2": "suggested", "E3": "rejected"}
