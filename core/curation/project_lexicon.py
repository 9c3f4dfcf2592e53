"""The name lists from which a project suggests database IDs."""

from collections.abc import Iterable

from eventnest.core.curation.access import Permission
from eventnest.core.curation.project import Project
from eventnest.core.grounding.lexicon import LexiconEntry, normalize_name


class ProjectLexicon:
    """The stored lexicon entries of `project`."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def load_entries(self, entries: Iterable[LexiconEntry]) -> None:
        """Replace the lexicon entries of each namespace that occurs in `entries`."""
        with self._project.begin_write(Permission.MANAGE) as transaction:
            transaction.lexicon.replace_entries(self._project.id, entries)

    def count_entries(self) -> int:
        with self._project.database.begin_read() as transaction:
            return transaction.lexicon.count_entries(self._project.id)

    def suggest_references(self, name: str) -> list[LexiconEntry]:
        with self._project.database.begin_read() as transaction:
            return transaction.lexicon.find_entries(self._project.id, normalize_name(name))
