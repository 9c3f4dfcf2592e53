"""A project's lexicon, from which database references are suggested for entity names."""

from collections.abc import Iterable
from itertools import batched

from sqlalchemy import delete, func, insert, select

from eventnest.core.grounding.lexicon import LexiconEntry
from eventnest.core.store.repository import Repository
from eventnest.core.store.tables import names

_INSERT_BATCH_SIZE = 5000
_MAX_CANDIDATE_COUNT = 9
# In the order of the fields of `LexiconEntry`.
_ENTRY_COLUMNS = ("key", "reference", "label", "rank")


class LexiconRepository(Repository):
    def replace_entries(self, project_id: int, entries: Iterable[LexiconEntry]) -> None:
        """Replace the entries of each namespace, such as HGNC, that occurs in `entries`. Keep the others."""
        replaced_namespaces: set[str] = set()
        for batch in batched(entries, _INSERT_BATCH_SIZE, strict=False):
            namespaces = {entry.reference.partition(":")[0] for entry in batch}
            for namespace in namespaces - replaced_namespaces:
                self._delete_namespace(project_id, namespace)
            replaced_namespaces |= namespaces
            rows = [dict(zip(_ENTRY_COLUMNS, entry, strict=True), project_id=project_id) for entry in batch]
            self._connection.execute(insert(names), rows)

    def _delete_namespace(self, project_id: int, namespace: str) -> None:
        # LIKE ignores case in SQLite but not in PostgreSQL.
        prefix = func.substr(names.c.reference + ":", 1, len(namespace) + 1)
        self._connection.execute(
            delete(names).filter_by(project_id=project_id).where(prefix == f"{namespace}:")
        )

    def count_entries(self, project_id: int) -> int:
        return self._connection.scalar(select(func.count()).where(names.c.project_id == project_id)) or 0

    def find_entries(self, project_id: int, key: str) -> list[LexiconEntry]:
        """Return the best-ranked entries for the normalized name `key`, approved symbols first."""
        query = select(*names.c[_ENTRY_COLUMNS]).filter_by(project_id=project_id, key=key)
        rows = self._connection.execute(query.order_by(names.c.rank).limit(_MAX_CANDIDATE_COUNT))
        return [LexiconEntry(*row) for row in rows]
