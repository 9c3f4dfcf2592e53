"""The interface through which other packages read and write the database."""

from sqlalchemy import Connection

from eventnest.core.store.action_log import ActionRepository
from eventnest.core.store.assignments import AssignmentRepository
from eventnest.core.store.documents import DocumentRepository
from eventnest.core.store.import_reports import ImportReportRepository
from eventnest.core.store.lexicon import LexiconRepository
from eventnest.core.store.model_files import ModelFileRepository
from eventnest.core.store.projects import ProjectRepository
from eventnest.core.store.search_index import SearchIndexRepository
from eventnest.core.store.users import UserRepository


class Transaction:
    """The repositories of one open transaction. `connection` is for use within the store only."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.actions = ActionRepository(connection)
        self.assignments = AssignmentRepository(connection)
        self.documents = DocumentRepository(connection)
        self.import_reports = ImportReportRepository(connection)
        self.lexicon = LexiconRepository(connection)
        self.model_files = ModelFileRepository(connection)
        self.projects = ProjectRepository(connection)
        self.search_index = SearchIndexRepository(connection)
        self.users = UserRepository(connection)
