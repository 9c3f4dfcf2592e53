import pytest
from sample_documents import build_sample_document, format_event_trees, round_trip_standoff

from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.suggestion_generation import generate_suggestions


class EditorSession:
    """An imported document. `editor.accept(id="E1")` applies that operation and returns the focused ID."""

    def __init__(self, project, document):
        self.project = project
        (self.id,) = import_documents(project, [document]).new

    def __getattr__(self, operation):
        return lambda **arguments: self.project.apply(self.id, operation, **arguments).focus

    @property
    def review(self):
        return self.project.review(self.id)

    @property
    def document(self):
        return self.review.document

    @property
    def event_trees(self):
        """The events after reloading from the database and a round trip through standoff."""
        reloaded = Project(self.project.database, self.project.id).review(self.id).document
        return format_event_trees(round_trip_standoff(reloaded))

    @property
    def statuses(self):
        return {id: str(status) for id, status in self.review.statuses.items()}

    def undo(self):
        return self.project.undo(self.id)

    def redo(self):
        return self.project.redo(self.id)

    def generate_suggestions(self, engine):
        list(generate_suggestions(self.project, [self.id], lambda: engine))


@pytest.fixture
def open_editor(project):
    return lambda document: EditorSession(project, document)


@pytest.fixture
def editor(open_editor):
    return open_editor(build_sample_document())
