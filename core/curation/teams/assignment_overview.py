"""Which curators have a version of each document."""

from collections import defaultdict

from eventnest.core.curation.access import list_users
from eventnest.core.curation.project import Project
from eventnest.core.curation.teams.assignment import list_versions
from eventnest.core.store.assignments import DocumentVersion


class AssignmentOverview:
    """The assignments of `project` at the time of construction."""

    def __init__(self, project: Project) -> None:
        self.listed_emails = list(list_users(project.database))
        self._versions: dict[int | None, list[DocumentVersion]] = defaultdict(list)
        for version in list_versions(project):
            if version.curator:
                self._versions[version.source_id].append(version)

    def get_versions(self, document_id: int) -> list[DocumentVersion]:
        """Return the curators' versions of a document."""
        return self._versions.get(document_id, [])

    def list_assignees(self) -> list[str]:
        """Return the sorted email addresses of the users who have a version of any document."""
        return sorted({version.curator for versions in self._versions.values() for version in versions})

    def is_closed(self, email: str) -> bool:
        """Return whether the versions of `email` are closed, because the user was removed."""
        return email not in self.listed_emails

    def count_assignees(self, document_id: int) -> int:
        """A closed version counts only if it is finished, because nobody can complete it."""
        return sum(
            not self.is_closed(version.curator) or version.finished_count == version.sentence_count
            for version in self.get_versions(document_id)
        )
