"""Input without given entities: pasted text, PubMed abstracts and a Chinese document."""

import json
import zipfile
from contextlib import closing

from chinese_corpus import BUY, LINES, train_tagger, write_corpus
from driver import MODEL_LOAD_TIMEOUT_MS, Server
from mock_http import handle_pubmed_request, serve_mock_http
from playwright.sync_api import expect

from eventnest.core.curation.project import Project
from eventnest.core.formats.schema_conf import load_schema
from eventnest.core.remote.pubmed import BASE_URL_VARIABLE
from eventnest.core.store.database import Database

EVENT_DESCRIPTIONS = ["IL-4 increases [phosphorylation of STAT6]", "phosphorylation of STAT6"]


def test_a_pasted_abstract_shows_proteins_and_events_immediately(curator, page):
    curator.navigate_to("Documents")
    page.get_by_role("tab", name="Paste").click()
    page.get_by_label("An abstract").fill("IL-4 induces phosphorylation of STAT6. The cells were washed.")
    page.get_by_role("button", name="Find events").click()
    expect(page.locator(".description")).to_have_text(EVENT_DESCRIPTIONS, timeout=MODEL_LOAD_TIMEOUT_MS)
    expect(page.locator(".entity .mention-label")).to_have_count(2)
    page.get_by_role("button", name="Download…").click()
    expect(page.get_by_text("only comes with its .a1")).to_be_visible()


def test_pubmed_is_requested_only_after_a_click_on_fetch(page, tmp_path, monkeypatch):
    with serve_mock_http(handle_pubmed_request) as (address, requests):
        monkeypatch.setenv(BASE_URL_VARIABLE, address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with closing(Database(tmp_path / "pubmed.db")) as database:
            Project.create(database, "Abstracts", model="graph")
        with Server(database.path) as server:
            page.goto(f"{server.url}/documents")
            page.get_by_role("tab", name="PubMed IDs").click()
            page.get_by_label("PMIDs or PubMed links").fill("7, 404")
            assert requests == []
            page.get_by_role("button", name="Fetch").click()
            expect(page.get_by_text("PubMed has no record of 404")).to_be_visible(
                timeout=MODEL_LOAD_TIMEOUT_MS
            )
            page.get_by_role("button", name="Start curating").click()
            expect(page.locator(".description")).to_have_text(
                EVENT_DESCRIPTIONS, timeout=MODEL_LOAD_TIMEOUT_MS
            )


def test_a_chinese_document_is_extracted_corrected_and_exported(curator, page, tmp_path):
    model = train_tagger(tmp_path)
    curator.project.configure(load_schema(tmp_path / "corpus/event_schema.json"), str(model))
    corpus_directory = write_corpus(tmp_path / "raw", [{"text": LINES[0]["text"], "id": "news"}])
    curator.upload_files(corpus_directory / "train.json")
    page.get_by_role("button", name="Start curating").click(timeout=MODEL_LOAD_TIMEOUT_MS)
    expect(page.locator(".description")).to_contain_text(["收购方: 青山公司", "地点: 南城"])
    curator.press("j", "r", "Enter")
    expect(page.locator(".progress")).to_have_text("✓ Finished")
    curator.wait_until_saved()
    curator.navigate_to("Documents")
    page.get_by_role("button", name="Export").click()
    page.get_by_text("duee", exact=True).click()
    expect(page.get_by_text("DuEE's JSON Lines")).to_be_visible()
    with zipfile.ZipFile(
        curator.capture_download(page.get_by_role("button", name="Finished text").click).path()
    ) as archive:
        (event,) = json.loads(archive.read("events.duee.json"))["event_list"]
        assert "event_schema.json" in archive.namelist()
    assert (event["event_type"], [argument["argument"] for argument in event["arguments"]]) == (
        BUY,
        ["昨日", "青山公司", "白云工厂"],
    )
