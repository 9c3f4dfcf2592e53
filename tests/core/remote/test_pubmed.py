from itertools import pairwise

import pytest
from click.testing import CliRunner
from mock_http import handle_pubmed_request, serve_mock_http

import eventnest
from eventnest.app.cli.main import main
from eventnest.core.remote.pubmed import BASE_URL_VARIABLE, fetch_abstracts, parse_pmids


@pytest.fixture(autouse=True)
def isolate_environment(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("NCBI_API_KEY", raising=False)


def test_pmids_are_parsed_with_prefixes_urls_and_any_separator():
    assert parse_pmids("PMID: 12, 013;\nhttps://pubmed.ncbi.nlm.nih.gov/14/ PMID-12") == ["12", "13", "14"]
    with pytest.raises(eventnest.EventnestError, match="'PMC12' is not a PMID"):
        parse_pmids("PMC12")


def test_requests_respect_the_batch_size_and_rate_limit(monkeypatch):
    with serve_mock_http(handle_pubmed_request) as (url, requests):
        monkeypatch.setenv(BASE_URL_VARIABLE, url)
        documents, missing_pmids = fetch_abstracts(map(str, range(1, 451)))
    assert (len(documents), missing_pmids) == (449, ["404"])
    assert [(path, form["tool"], form["id"].count(",") + 1) for _, path, form in requests] == [
        ("/efetch.fcgi", "eventnest", count) for count in (200, 200, 50)
    ]
    assert all(later.timestamp - earlier.timestamp >= 1 / 3 for earlier, later in pairwise(requests))


def test_fetch_retries_status_429_and_keeps_existing_files(monkeypatch, tmp_path):
    (tmp_path / "PMID-1.txt").write_text("mine")
    handlers = iter([lambda *_: (429, b""), handle_pubmed_request])
    with serve_mock_http(lambda *request: next(handlers)(*request)) as (url, _):
        monkeypatch.setenv(BASE_URL_VARIABLE, url)
        result = CliRunner().invoke(main, ["fetch", "-", "-o", str(tmp_path)], input="1\n2\n404\n")
    assert (result.exit_code, result.stderr) == (1, "Error: PubMed has no record of 404\n")
    assert [d.text for d in eventnest.read(tmp_path)] == ["mine", "IL-4 induces phosphorylation of STAT6."]


@pytest.mark.parametrize(
    ("response", "message"), [((400, b""), "returned HTTP 400"), ((200, b"<html>"), "not a set of PubMed")]
)
def test_an_error_response_is_reported_without_the_api_key(monkeypatch, response, message):
    monkeypatch.setenv("NCBI_API_KEY", "hidden")
    with serve_mock_http(lambda *_: response) as (url, requests):
        monkeypatch.setenv(BASE_URL_VARIABLE, url)
        with pytest.raises(eventnest.EventnestError, match=message) as error:
            fetch_abstracts(["1"])
    assert requests[0].form["api_key"] == "hidden"
    assert "hidden" not in str(error.value)
