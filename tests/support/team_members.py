"""A lead and two curators, and an editor for one user's version of a document."""

from sample_documents import format_event_trees

from eventnest.core.curation.access import get_local_user, parse_user, set_roles
from eventnest.core.curation.project import Project
from eventnest.core.curation.teams.version_comparison import VersionComparison

CURATOR_A, CURATOR_B, LEAD = "a@example.org", "b@example.org", "lead@example.org"


def add_team_members(project):
    set_roles(project.database, get_local_user(), {CURATOR_A: False, CURATOR_B: False, LEAD: True})


def open_project_as(project, email, assigned=False):
    return Project(project.database, project.id, parse_user(email), assigned)


class VersionEditor:
    """Edits the newest document in the scope of `project`. Calling it applies an operation."""

    def __init__(self, project):
        self.project, self.id = project, max(project.list_documents())

    def __call__(self, operation, **arguments):
        return self.project.apply(self.id, operation, **arguments).focus

    @property
    def review(self):
        return self.project.review(self.id)

    def get_trees(self):
        return format_event_trees(self.review.document)

    def load_versions(self):
        return VersionComparison.load(self.project, self.id)
