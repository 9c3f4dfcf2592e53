"""The network of entities across documents, aggregated from the links of their events."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from eventnest.core.grounding.lexicon import normalize_name
from eventnest.core.statements.links import Link


class Edge(NamedTuple):
    """`source` and `target` are node IDs. Negated and non-negated events never share an edge."""

    source: str
    target: str
    type: str
    is_directed: bool
    is_negated: bool


class Evidence(NamedTuple):
    """An event that supports an edge."""

    document_id: int
    document_name: str
    event_id: str


@dataclass
class Network:
    """A node ID is a database ID, or else a normalized name.

    `labels` has the most frequent spelling of each node. `references` has the database IDs in use. `edges`
    is ordered by descending amount of evidence.
    """

    labels: dict[str, str] = field(default_factory=dict)
    references: set[str] = field(default_factory=set)
    edges: dict[Edge, list[Evidence]] = field(default_factory=dict)


def build_network(
    links: Iterable[tuple[int, str, str, str, bool, Link]], references: Iterable[tuple[str, str]]
) -> Network:
    """Aggregate `links`: (document ID, document name, event ID, event type, is_negated, link) tuples.

    `references` are (normalized name, database ID) pairs. A mention without a database ID takes the one
    that its name has there, if it is unambiguous.
    """
    references_by_name = defaultdict(set)
    for normalized_name, reference in references:
        references_by_name[normalized_name].add(reference)
    spelling_counts: dict[str, Counter[str]] = defaultdict(Counter)

    def add_mention(name: str, reference: str) -> str:
        """Count the spelling `name`, and return the ID of its node."""
        normalized_name = normalize_name(name)
        candidates = references_by_name.get(normalized_name, set())
        node_id = reference or (next(iter(candidates)) if len(candidates) == 1 else normalized_name)
        spelling_counts[node_id][name] += 1
        return node_id

    edges: dict[Edge, dict[Evidence, None]] = defaultdict(dict)
    for document_id, document_name, event_id, event_type, is_negated, link in links:
        node_ids = [
            add_mention(link.source, link.source_reference),
            add_mention(link.target, link.target_reference),
        ]
        source, target = node_ids if link.is_directed else sorted(node_ids)
        edge = Edge(source, target, event_type, link.is_directed, is_negated)
        edges[edge][Evidence(document_id, document_name, event_id)] = None
    return Network(
        {node_id: counts.most_common(1)[0][0] for node_id, counts in spelling_counts.items()},
        set().union(*references_by_name.values()),
        {edge: list(edges[edge]) for edge in sorted(edges, key=lambda edge: (-len(edges[edge]), edge))},
    )
