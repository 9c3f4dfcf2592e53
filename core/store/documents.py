"""Documents and their suggestion runs."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Select, delete, func, insert, select

from eventnest.core.documents.document import Document, Span
from eventnest.core.errors import CorruptDataError, EventnestError, NotFoundError
from eventnest.core.review.log import Action
from eventnest.core.review.record import DocumentRecord, SuggestionRun
from eventnest.core.store import serialization
from eventnest.core.store.repository import Repository
from eventnest.core.store.scope import DocumentScope, build_scope_filter
from eventnest.core.store.tables import actions, decisions, documents, projects, suggestions, summaries


class DocumentRepository(Repository):
    def find_document_id(self, scope: DocumentScope, name: str) -> int | None:
        return self._get_first_id(_select_ids(scope).filter_by(name=name))

    def has_document(self, scope: DocumentScope, document_id: int) -> bool:
        return self._connection.scalar(_select_ids(scope).filter_by(id=document_id)) is not None

    def list_names(self, scope: DocumentScope) -> dict[int, str]:
        """Return the name of each document by its ID, in the order of import."""
        query = _select_ids(scope).add_columns(documents.c.name).order_by(documents.c.id)
        return {row.id: row.name for row in self._connection.execute(query)}

    def get_adjacent_ids(self, scope: DocumentScope, document_id: int) -> tuple[int | None, int | None]:
        """Return the IDs of the documents that were imported directly before and after `document_id`."""
        earlier_ids = _select_ids(scope).where(documents.c.id < document_id).order_by(documents.c.id.desc())
        later_ids = _select_ids(scope).where(documents.c.id > document_id).order_by(documents.c.id)
        return self._get_first_id(earlier_ids), self._get_first_id(later_ids)

    def _get_first_id(self, query: Select[int]) -> int | None:
        return self._connection.scalar(query.limit(1))

    def add_document(self, scope: DocumentScope, document: Document, sentences: Sequence[Span]) -> int:
        statement = insert(documents).values(
            project_id=scope.project_id,
            curator=scope.curator,
            name=document.name,
            annotated=document.annotated,
            marked=document.has_complete_entities,
            text=document.text,
            sentences=list(sentences),
            annotations=serialization.encode_annotations(document.annotations),
        )
        return int(self._connection.execute(statement.returning(documents.c.id)).scalar_one())

    def remove_document(self, scope: DocumentScope, document_id: int) -> None:
        self._connection.execute(delete(documents).where(build_scope_filter(scope)).filter_by(id=document_id))

    def add_suggestions(self, document_id: int, run: SuggestionRun) -> None:
        """Append `run`, and mark the index of the document as outdated."""
        self._connection.execute(
            insert(suggestions).values(
                document_id=document_id,
                at=datetime.now(UTC),
                model=run.model,
                threshold=run.threshold,
                seen=list(run.fingerprints.items()),
                annotations=serialization.encode_annotations(run.annotations),
            )
        )
        self._connection.execute(delete(summaries).filter_by(document_id=document_id))

    def load_record(
        self, scope: DocumentScope, document_id: int, cached: DocumentRecord | None = None
    ) -> DocumentRecord:
        """Load a document with its runs and its log. Rows that `cached` already has are not read again.

        Raise `NotFoundError` if the document is not in `scope`, and `CorruptDataError` if it is damaged.
        """
        try:
            record = self._load_base_record(scope, document_id, cached)
            return record._replace(
                runs=record.runs + self._load_new_runs(record),
                log=record.log + self._load_new_actions(record),
                superseded_run_count=self._count_superseded_runs(scope.project_id, document_id),
            )
        except NotFoundError:
            raise
        except (EventnestError, LookupError, TypeError, ValueError) as error:
            raise CorruptDataError(
                f"{self.describe_document(document_id)} is damaged in the database: {error}; "
                "restore it from a backup, or delete it and import it again"
            ) from error

    def _load_base_record(
        self, scope: DocumentScope, document_id: int, cached: DocumentRecord | None
    ) -> DocumentRecord:
        """Return `cached` if the document still exists. Without `cached`, load the document as imported."""
        query = select(documents.c.id if cached else documents).where(build_scope_filter(scope))
        row = self._connection.execute(query.filter_by(id=document_id)).first()
        if not row:
            raise NotFoundError("this document has been deleted, or is not assigned to you")
        if cached:
            return cached
        annotations = serialization.decode_annotations(row.annotations, row.text)
        original = Document(row.name, row.text, annotations, row.annotated, has_complete_entities=row.marked)
        return DocumentRecord(document_id, original, tuple(map(Span._make, row.sentences)))

    def _load_new_runs(self, record: DocumentRecord) -> tuple[SuggestionRun, ...]:
        query = select(suggestions).filter_by(document_id=record.id).order_by(suggestions.c.id)
        return tuple(
            SuggestionRun(
                row.model,
                row.threshold,
                dict(row.seen),
                serialization.decode_annotations(row.annotations, record.original.text),
            )
            for row in self._connection.execute(query.offset(len(record.runs)))
        )

    def _load_new_actions(self, record: DocumentRecord) -> tuple[Action, ...]:
        query = (
            select(actions, decisions.c.changes)
            .join(decisions)
            .where(decisions.c.document_id == record.id, decisions.c.action_id > record.last_action_id)
            .order_by(decisions.c.action_id)
        )
        return tuple(
            Action(
                row.id,
                row.label,
                row.curator,
                row.client,
                serialization.convert_to_utc(row.at),
                serialization.decode_changes(row.changes, record.original.text),
                row.toggles,
            )
            for row in self._connection.execute(query)
        )

    def _count_superseded_runs(self, project_id: int, document_id: int) -> int:
        last_superseded_id = select(projects.c.superseded).filter_by(id=project_id).scalar_subquery()
        query = select(func.count()).where(
            suggestions.c.document_id == document_id, suggestions.c.id <= last_superseded_id
        )
        return self._connection.scalar(query) or 0

    def find_damaged_documents(self, project_id: int) -> dict[int, str]:
        """Return a message, by ID, for each version that is damaged or has a damaged source document."""
        query = select(*documents.c["id", "curator", "source_id"]).filter_by(project_id=project_id)
        messages: dict[int, str] = {}
        for row in self._connection.execute(query.order_by(documents.c.id)).all():
            if row.source_id in messages:
                messages[row.id] = f"{self.describe_document(row.id)} belongs to a damaged document"
                continue
            try:
                self.load_record(DocumentScope(project_id, row.curator), row.id)
            except CorruptDataError as error:
                messages[row.id] = str(error)
        return messages

    def describe_document(self, document_id: int) -> str:
        query = select(documents.c.name, documents.c.curator).filter_by(id=document_id)
        row = self._connection.execute(query).one()
        return f"document {row.name}" + (f" (version of {row.curator})" if row.curator else "")


def _select_ids(scope: DocumentScope) -> Select[int]:
    return select(documents.c.id).where(build_scope_filter(scope))
