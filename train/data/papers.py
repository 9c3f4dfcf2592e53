"""Grouping of documents by paper, so that no paper is on both sides of a data split."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet
from hashlib import blake2b

from eventnest.core.documents.document import Document

_PAPER_ID = re.compile(r"(?<![A-Z0-9])(PMC|PMID)(?:ID)?[-_: ]?0*(\d+)", re.ASCII | re.IGNORECASE)
# A shorter number is more likely a serial number, which unrelated corpora have in common.
_BARE_PMID = re.compile(r"0*([1-9]\d{5,})", re.ASCII)


def collect_identifiers(documents: Iterable[Document]) -> set[str]:
    """Return the corpus-independent identifiers of `documents`: PMC IDs, PMIDs and text digests.

    These strings are stored in model.json, so their format must not change.
    """
    identifiers: set[str] = set()
    for document in documents:
        identifiers.update(
            f"{prefix.upper()}-{digits}" for prefix, digits in _PAPER_ID.findall(document.name)
        )
        if match := _BARE_PMID.fullmatch(document.name):
            identifiers.add(f"PMID-{match[1]}")
        if text := " ".join(document.text.split()):
            identifiers.add(blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest())
    return identifiers


def get_split_key(name: str) -> str:
    """Return the string that is hashed for a split: a leading PMC ID, or else `name` without `PMID-`."""
    match = re.match(r"PMC-?\d+", name)
    return match[0].replace("-", "") if match else name.removeprefix("PMID-")


def group_by_paper(documents: Sequence[Document]) -> list[list[int]]:
    """Return the indexes of each paper's documents: those linked by an identifier or a split key."""
    links = [
        {*collect_identifiers([document]), f"name:{get_split_key(document.name)}"} for document in documents
    ]
    indexes_by_link = defaultdict(list)
    for index, document_links in enumerate(links):
        for link in document_links:
            indexes_by_link[link].append(index)
    groups: list[list[int]] = []
    visited: set[int] = set()
    for first_index in range(len(documents)):
        group, pending = [], [first_index]
        while pending:
            if (index := pending.pop()) not in visited:
                visited.add(index)
                group.append(index)
                for link in links[index]:
                    pending += indexes_by_link.pop(link, ())
        if group:
            groups.append(group)
    return groups


def exclude_papers(documents: Sequence[Document], identifiers: AbstractSet[str]) -> list[Document]:
    """Return the `documents` of the papers that have none of `identifiers`, in their order."""
    kept_indexes = (
        index
        for group in group_by_paper(documents)
        if identifiers.isdisjoint(collect_identifiers(documents[index] for index in group))
        for index in group
    )
    return [documents[index] for index in sorted(kept_indexes)]
