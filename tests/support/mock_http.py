"""A loopback HTTP server that mocks NCBI or GitHub."""

import os
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from typing import NamedTuple
from urllib.parse import parse_qsl


class RecordedRequest(NamedTuple):
    timestamp: float
    path: str
    form: dict[str, str]


@contextmanager
def serve_mock_http(handle_request):
    """Yield the URL and the list of requests. `handle_request(path, form)` returns a status and a body."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
            requests.append(RecordedRequest(time.monotonic(), self.path, form))
            status, body = handle_request(self.path, form)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_CONNECT = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


@contextmanager
def block_external_hosts():
    """Yield an environment whose HTTP proxy is a mock server. Any request to that proxy fails the test."""
    with serve_mock_http(lambda path, form: (404, b"")) as (url, requests):
        proxies = {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1,localhost"}
        yield os.environ | proxies | {name.upper(): value for name, value in proxies.items()}
        assert requests == []


def handle_pubmed_request(path, form):
    """Return a record for every requested PMID except 404."""
    template = (
        "<PubmedArticle><MedlineCitation><PMID>{}</PMID>"
        "<Article><ArticleTitle>{}</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
    )
    pmids = (pmid for pmid in form["id"].split(",") if pmid != "404")
    records = (template.format(pmid, "IL-4 induces phosphorylation of STAT6.") for pmid in pmids)
    return 200, f"<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>".encode()
