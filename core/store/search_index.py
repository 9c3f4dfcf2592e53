"""The derived tables behind the document list, the review queue and searches."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, Table, delete, exists, func, insert, or_, select, tuple_

from eventnest.core.grounding.lexicon import normalize_name
from eventnest.core.review.index_rows import (
    DocumentIndex,
    DocumentSummary,
    EventIndexRow,
    format_entity_tag,
)
from eventnest.core.review.state import EventStatus
from eventnest.core.statements.links import Link
from eventnest.core.store.repository import Repository
from eventnest.core.store.scope import DocumentScope, build_scope_filter
from eventnest.core.store.tables import documents, entities, findings, summaries

type _Query = Select[*tuple[Any, ...]]

# In the order of the fields of `DocumentSummary` and `EventIndexRow`.
_SUMMARY_COLUMNS = ("sentences", "finished", "events", "waiting", "unsure", "unread")
_EVENT_COLUMNS = (
    "event",
    "sentence",
    "start",
    "end",
    "type",
    "status",
    "score",
    "unsure",
    "denied",
    "reading",
    "likeness",
    "entities",
    "links",
)


class DocumentListEntry(NamedTuple):
    id: int
    name: str
    summary: DocumentSummary


class SearchHit(NamedTuple):
    """`evidence` is the text of the sentence that contains the event."""

    document_id: int
    document_name: str
    evidence: str
    row: EventIndexRow


class SearchQuery(NamedTuple):
    """An empty field matches every event, except that empty `statuses` excludes rejected events."""

    entity: str = ""
    types: Sequence[str] = ()
    statuses: Sequence[str] = ()
    only_unsure: bool = False
    signature: str = ""


class SearchIndexRepository(Repository):
    def list_outdated_documents(self, scope: DocumentScope) -> list[int]:
        """Return the IDs of the documents that have changed since they were last indexed."""
        query = select(documents.c.id).outerjoin(summaries).where(summaries.c.document_id.is_(None))
        return list(self._connection.scalars(query.where(build_scope_filter(scope))))

    def write_document_index(self, document_id: int, index: DocumentIndex) -> None:
        rows_by_table: dict[Table, list[dict[str, Any]]] = {
            summaries: [dict(zip(_SUMMARY_COLUMNS, index.summary, strict=True))],
            findings: [
                dict(zip(_EVENT_COLUMNS, row, strict=True), links=row.links or None)
                for row in index.event_rows
            ],
            entities: [{"key": key, "reference": reference} for key, reference in index.entities],
        }
        for table, rows in rows_by_table.items():
            self._connection.execute(delete(table).where(table.c.document_id == document_id))
            if rows:
                self._connection.execute(insert(table), [row | {"document_id": document_id} for row in rows])

    def list_documents(self, scope: DocumentScope, search_text: str = "") -> list[DocumentListEntry]:
        """Return the documents whose name or text contains every word of `search_text`."""
        query = select(documents.c.id, documents.c.name, *summaries.c[_SUMMARY_COLUMNS]).join(summaries)
        for word in search_text.split():
            query = query.where(
                or_(*(column.icontains(word, autoescape=True) for column in documents.c["name", "text"]))
            )
        rows = self._connection.execute(query.where(build_scope_filter(scope)).order_by(documents.c.id))
        return [
            DocumentListEntry(document_id, name, DocumentSummary(*values))
            for document_id, name, *values in rows
        ]

    def list_stale_documents(self, scope: DocumentScope) -> dict[int, int]:
        """Return the sentence count of each document that needs suggestions, by ascending ID."""
        query = select(documents.c.id, summaries.c.sentences).join(summaries).order_by(documents.c.id)
        rows = self._connection.execute(query.where(build_scope_filter(scope), summaries.c.unread))
        return {row.id: row.sentences for row in rows}

    def list_references(self, scope: DocumentScope) -> list[tuple[str, str]]:
        """Return each distinct (normalized name, database reference) pair of the entities in `scope`."""
        query = select(entities.c.key, entities.c.reference).join(documents).distinct()
        rows = self._connection.execute(query.where(build_scope_filter(scope), entities.c.reference != ""))
        return [(key, reference) for key, reference in rows]

    def find_documents_by_entity(self, scope: DocumentScope, key: str) -> list[int]:
        """Return the IDs of the documents that have an entity with the normalized name `key`."""
        query = select(entities.c.document_id).join(documents).distinct()
        return list(self._connection.scalars(query.where(build_scope_filter(scope), entities.c.key == key)))

    def count_events(self, scope: DocumentScope, search: SearchQuery) -> int:
        return self._connection.scalar(self._filter_events(select(func.count()), scope, search)) or 0

    def count_event_statuses(self, project_id: int) -> list[tuple[str, str, str, int]]:
        """Return (curator, event type, status, event count) rows.

        A project version is counted only if the document has no curator versions.
        """
        versions = documents.alias()
        keys = (documents.c.curator, findings.c.type, findings.c.status)
        query = select(*keys, func.count()).join_from(findings, documents).group_by(*keys)
        query = query.where(
            documents.c.project_id == project_id, ~exists().where(versions.c.source_id == documents.c.id)
        )
        return [
            (curator, event_type, status, count)
            for curator, event_type, status, count in self._connection.execute(query)
        ]

    def search_events(
        self,
        scope: DocumentScope,
        search: SearchQuery,
        limit: int | None = None,
        *,
        order_by_score: bool = False,
        event_keys: Sequence[tuple[int, str]] | None = None,
    ) -> list[SearchHit]:
        """Return the matching events in document order, or with `order_by_score` lowest score first.

        `event_keys` restricts the search to some (document ID, event ID) pairs.
        """
        evidence = func.substr(documents.c.text, findings.c.start + 1, findings.c.end - findings.c.start)
        query = self._filter_events(
            select(documents.c.id, documents.c.name, evidence, *findings.c[_EVENT_COLUMNS]), scope, search
        )
        if event_keys is not None:
            query = query.where(tuple_(findings.c.document_id, findings.c.event).in_(event_keys))
        if order_by_score:
            query = query.order_by(findings.c.score.nulls_last())
        query = query.order_by(*findings.c["document_id", "sentence", "event"]).limit(limit)
        return [
            SearchHit(document_id, name, sentence_text, EventIndexRow(*values))
            for document_id, name, sentence_text, *values in self._connection.execute(query)
        ]

    def list_links(
        self, scope: DocumentScope, search: SearchQuery
    ) -> Iterator[tuple[int, str, str, str, bool, Link]]:
        """Yield (document ID, document name, event ID, event type, is negated, link) for matching events."""
        query = select(*documents.c["id", "name"], *findings.c["event", "type", "denied", "links"])
        query = self._filter_events(query, scope, search).where(findings.c.links.is_not(None))
        rows = self._connection.execute(query.order_by(findings.c.document_id, findings.c.event))
        for document_id, name, event_id, event_type, is_negated, stored_links in rows:
            for stored_link in stored_links:
                yield document_id, name, event_id, event_type, is_negated, Link(*stored_link)

    def _filter_events(self, query: _Query, scope: DocumentScope, search: SearchQuery) -> _Query:
        query = query.select_from(findings).join(documents).where(build_scope_filter(scope))
        query = query.where(
            findings.c.status.in_(search.statuses or set(EventStatus) - {EventStatus.REJECTED})
        )
        if key := normalize_name(search.entity):
            tags = map(format_entity_tag, self._expand_synonyms(scope, key))
            query = query.where(or_(*(findings.c.entities.contains(tag, autoescape=True) for tag in tags)))
        if search.types:
            query = query.where(findings.c.type.in_(search.types))
        if search.only_unsure:
            query = query.where(findings.c.unsure)
        if search.signature:
            query = query.where(findings.c.likeness == search.signature)
        return query

    def _expand_synonyms(self, scope: DocumentScope, key: str) -> set[str]:
        """Return `key`, its references, and the names that have one of those references, all normalized."""
        pairs = [(name, normalize_name(reference)) for name, reference in self.list_references(scope)]
        references = {key} | {reference for name, reference in pairs if name == key}
        return references | {name for name, reference in pairs if reference in references}
