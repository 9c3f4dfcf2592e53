"""Fetching abstracts by PMID, through NCBI's E-utilities."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from itertools import batched
from threading import Lock
from typing import NamedTuple

from eventnest.core.documents.document import Document
from eventnest.core.errors import RemoteError, ValidationError
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.records.builder import format_pubmed_name
from eventnest.core.remote.http_client import download_bytes

BASE_URL_VARIABLE = "EVENTNEST_EUTILS"
MAX_PMIDS = 10_000
_DEFAULT_BASE_URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
_BATCH_SIZE = 200
_PMID = re.compile(r"(?:https?://pubmed\.ncbi\.nlm\.nih\.gov/)?0*([1-9]\d{0,9})/?", re.ASCII)
# All sessions of the app share NCBI's rate limit, so their requests are serialized.
_rate_limit_lock = Lock()


class FetchResult(NamedTuple):
    """`missing_pmids` are the PMIDs for which PubMed has no record."""

    documents: list[Document]
    missing_pmids: list[str]


def parse_pmids(text: str) -> list[str]:
    """Return the distinct PMIDs in `text`: numbers or PubMed URLs, with an optional `PMID:` prefix.

    The separators are whitespace, commas and semicolons.
    """
    pmids: dict[str, None] = {}
    for token in filter(None, re.split(r"[\s,;\ufeff]+", re.sub(r"(?i)pmids?[:-]?", " ", text))):
        if not (match := _PMID.fullmatch(token)):
            raise ValidationError(f"{token[:40]!r} is not a PMID")
        pmids[match[1]] = None
    if not 0 < len(pmids) <= MAX_PMIDS:
        raise ValidationError(
            f"expected 1 to {MAX_PMIDS:,} PMIDs, found {len(pmids):,}; for more, use PubMed's baseline files"
        )
    return list(pmids)


def fetch_abstracts(pmids: Iterable[str]) -> FetchResult:
    pmids = list(pmids)
    documents = [document for batch in _fetch_batches(pmids) for document in batch]
    names = {document.name for document in documents}
    return FetchResult(documents, [pmid for pmid in pmids if format_pubmed_name(pmid) not in names])


def _fetch_batches(pmids: list[str]) -> Iterator[list[Document]]:
    """NCBI allows 3 requests a second, or 10 with an API key."""
    credentials = {"api_key": os.environ.get("NCBI_API_KEY"), "email": os.environ.get("NCBI_EMAIL")}
    form = {"db": "pubmed", "retmode": "xml", "tool": "eventnest"} | {
        key: value for key, value in credentials.items() if value
    }
    url = f"{os.environ.get(BASE_URL_VARIABLE, _DEFAULT_BASE_URL)}/efetch.fcgi"
    for batch in batched(pmids, _BATCH_SIZE, strict=False):
        with _rate_limit_lock:
            try:
                content = download_bytes(url, form | {"id": ",".join(batch)})
            finally:
                time.sleep(1 / (10 if "api_key" in form else 3))
        if b"<PubmedArticleSet" not in content:
            raise RemoteError("NCBI's response is not a set of PubMed records; try again later")
        if b"<PMID" in content:
            yield Corpus([("NCBI's response.xml", content)]).read_all()
