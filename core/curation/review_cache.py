"""A cache of recently opened documents, so that an edit reads only the new rows of its document."""

from threading import Lock

from eventnest.core.review.state import Review
from eventnest.core.store.database import Database
from eventnest.core.store.scope import DocumentScope
from eventnest.core.store.transaction import Transaction

_MAX_REVIEW_COUNT = 16


class ReviewCache:
    """A thread-safe LRU cache. Every lookup checks the database, so no result is stale."""

    def __init__(self, database: Database, scope: DocumentScope) -> None:
        self._database, self._scope = database, scope
        self._reviews: dict[int, Review] = {}
        self._lock = Lock()

    def get_review(self, document_id: int) -> Review:
        with self._lock, self._database.begin_read() as transaction:
            return self._refresh_review(transaction, document_id)

    def load_review(self, transaction: Transaction, document_id: int) -> Review:
        """`transaction` must not have written to the document: a rollback would leave its rows cached."""
        with self._lock:
            return self._refresh_review(transaction, document_id)

    def _refresh_review(self, transaction: Transaction, document_id: int) -> Review:
        review = self._reviews.pop(document_id, None)
        record = transaction.documents.load_record(
            self._scope, document_id, review.record if review else None
        )
        if not review or review.record.revision != record.revision:
            review = Review(record)
        self._reviews[document_id] = review
        if len(self._reviews) > _MAX_REVIEW_COUNT:
            del self._reviews[next(iter(self._reviews))]
        return review
