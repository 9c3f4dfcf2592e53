"""Derivation of links between given entities from events."""

from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

from eventnest.core.documents.conventions import CAUSE, THEME
from eventnest.core.documents.document import Document
from eventnest.core.documents.nesting import sort_topologically

_MAX_LINKS_PER_EVENT = 200


class Link(NamedTuple):
    """Two entities that an event connects: directed from Cause to Theme, or undirected between Themes.

    Each end has the entity's text and its database ID, or "" if it has none. Fields are stored by position.
    """

    source: str
    source_reference: str
    target: str
    target_reference: str
    is_directed: bool


def derive_links(document: Document) -> dict[str, list[Link]]:
    """Return the links of each event by ID. A nested event stands for the entities under its Themes."""
    theme_entities = {entity.id: {entity.id} for entity in document.given_entities}
    links = {}
    for event in sort_topologically(document.events):
        themes, causes = (
            [theme_entities.get(a.target, set()) for a in event.arguments if a.base_role == role]
            for role in (THEME, CAUSE)
        )
        theme_entities[event.id] = set().union(*themes)
        links[event.id] = list(islice(_iterate_links(document, themes, causes), _MAX_LINKS_PER_EVENT))
    return links


def _iterate_links(document: Document, themes: list[set[str]], causes: list[set[str]]) -> Iterator[Link]:
    """`themes` and `causes` have one set of entity IDs for each argument."""
    for pairs, is_directed in ((product(causes, themes), True), (combinations(themes, 2), False)):
        for sources, targets in pairs:
            for source, target in product(sorted(sources), sorted(targets)):
                yield Link(
                    document.mentions[source].normalized_text,
                    document.get_reference_value(source),
                    document.mentions[target].normalized_text,
                    document.get_reference_value(target),
                    is_directed,
                )
