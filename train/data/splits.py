"""Splitting of documents into training and held-out papers. Does not import PyTorch."""

from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from zlib import crc32

from eventnest.core.documents.document import Document
from eventnest.train.data.papers import collect_identifiers, get_split_key, group_by_paper

# With fewer events than this, the differences between settings are mostly noise.
MIN_TUNING_EVENTS = 200

# (training documents, held-out documents)
type Split = tuple[list[Document], list[Document]]


def hash_name(name: str) -> int:
    return crc32(get_split_key(name).encode(errors="surrogatepass"))


def is_in_tuning_split(name_hash: int, fraction: float) -> bool:
    return name_hash < fraction * 2**32


def is_in_project_split(name_hash: int) -> bool:
    """Select a fifth of the hashes, independently of `is_in_tuning_split`."""
    return name_hash % 5 == 0


def split_by_paper(
    documents: Sequence[Document], is_held_out: Callable[[int], bool], trained_on: AbstractSet[str]
) -> Split:
    """Return (training, held out), by a hash of each paper's name.

    A paper with an identifier in `trained_on` is never held out.
    """
    held_out_indexes: set[int] = set()
    for group in group_by_paper(documents):
        paper = [documents[index] for index in group]
        keys = sorted((get_split_key(document.name) for document in paper), reverse=True)
        # The first PMC ID and the first other name both count, so that a held-out abstract stays held out
        # when its full text is added, and the reverse.
        first_keys = {key.startswith("PMC"): key for key in keys}.values()
        is_selected = any(is_held_out(hash_name(key)) for key in first_keys)
        if is_selected and trained_on.isdisjoint(collect_identifiers(paper)):
            held_out_indexes.update(group)
    return (
        [document for index, document in enumerate(documents) if index not in held_out_indexes],
        [document for index, document in enumerate(documents) if index in held_out_indexes],
    )


def split_for_tuning(
    documents: Sequence[Document], fraction: float, trained_on: AbstractSet[str] = frozenset()
) -> Split:
    """Hold out `fraction` of the papers, or none if those have fewer than `MIN_TUNING_EVENTS` annotations.

    A paper with an identifier in `trained_on` is never held out.
    """
    training, held_out = split_by_paper(
        documents, lambda name_hash: is_in_tuning_split(name_hash, fraction), trained_on
    )
    annotation_count = sum(
        len(document.events if document.annotated else document.entities) for document in held_out
    )
    if not training or annotation_count < MIN_TUNING_EVENTS:
        return list(documents), []
    return training, held_out


def split_project_documents(
    documents: Sequence[Document], trained_on: AbstractSet[str] = frozenset()
) -> Split:
    """Hold out a fifth of the papers, independently of `split_for_tuning`."""
    return split_by_paper(documents, is_in_project_split, trained_on)
