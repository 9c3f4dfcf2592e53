"""Queries across a project: the document list, the queue, searches and the network."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched

from eventnest.core.curation.project import Project
from eventnest.core.documents.document import Event
from eventnest.core.errors import NotFoundError
from eventnest.core.review.index_rows import build_document_index, build_event_signature
from eventnest.core.review.state import EventStatus
from eventnest.core.statements.network import Network, build_network
from eventnest.core.store.search_index import DocumentListEntry, SearchHit, SearchIndexRepository, SearchQuery

_INDEX_BATCH_SIZE = 25

# A document ID and an event ID.
type EventKey = tuple[int, str]


class Catalog:
    """The search index of `project`. Each search first brings the index up to date."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def update_index(self) -> None:
        """Index the outdated documents. An edit only marks its document as outdated, to keep saving fast."""
        project, database = self._project, self._project.database
        with database.begin_read() as transaction:
            outdated_ids = transaction.search_index.list_outdated_documents(project.scope)
        for batch in batched(outdated_ids, _INDEX_BATCH_SIZE, strict=False):
            schema = project.schema
            with database.begin_write() as transaction:
                for document_id in batch:
                    if transaction.documents.has_document(project.scope, document_id):
                        index = build_document_index(project.load_review(transaction, document_id), schema)
                        transaction.search_index.write_document_index(document_id, index)

    @contextmanager
    def _open_updated_index(self) -> Iterator[SearchIndexRepository]:
        self.update_index()
        with self._project.database.begin_read() as transaction:
            yield transaction.search_index

    def list_documents(self, search_text: str = "") -> list[DocumentListEntry]:
        """Return the documents whose name or text contains every word of `search_text`."""
        with self._open_updated_index() as index:
            return index.list_documents(self._project.scope, search_text)

    def search_events(
        self, search: SearchQuery, limit: int, *, order_by_score: bool = False
    ) -> tuple[int, list[SearchHit]]:
        """Return the number of matching events, and the first `limit` of them."""
        with self._open_updated_index() as index:
            hits = index.search_events(self._project.scope, search, limit, order_by_score=order_by_score)
            return index.count_events(self._project.scope, search), hits

    def get_queue(self, limit: int, types: Sequence[str] = ()) -> tuple[int, list[SearchHit]]:
        """Return the number of undecided suggestions, and the `limit` of them with the lowest scores."""
        return self.search_events(
            SearchQuery(types=types, statuses=[EventStatus.SUGGESTED]), limit, order_by_score=True
        )

    def get_network(self, search: SearchQuery) -> Network:
        scope = self._project.scope
        with self._open_updated_index() as index:
            return build_network(index.list_links(scope, search), index.list_references(scope))

    def get_evidence(self, event_keys: Sequence[EventKey]) -> list[SearchHit]:
        """Return the events of `event_keys` with their sentences, whatever their status."""
        search = SearchQuery(statuses=list(EventStatus))
        with self._open_updated_index() as index:
            return index.search_events(self._project.scope, search, event_keys=event_keys)

    def find_similar_events(self, document_id: int, event_id: str) -> list[SearchHit]:
        """Return the undecided suggestions with the signature of `event_id`, except those marked unsure."""
        document = self._project.review(document_id).visible_document
        event = document.by_id.get(event_id)
        if not isinstance(event, Event):
            raise NotFoundError(f"{event_id} is not an event")
        search = SearchQuery(
            statuses=[EventStatus.SUGGESTED], signature=build_event_signature(document, event)
        )
        with self._open_updated_index() as index:
            hits = index.search_events(self._project.scope, search)
        return [hit for hit in hits if not hit.row.is_unsure]

    def find_documents_by_entity(self, normalized_name: str) -> list[int]:
        """Return the IDs of the documents that have a given entity with `normalized_name`."""
        with self._open_updated_index() as index:
            return index.find_documents_by_entity(self._project.scope, normalized_name)
