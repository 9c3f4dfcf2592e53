"""Projects and their settings."""

from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import delete, func, insert, select, update

from eventnest.core.errors import CorruptDataError
from eventnest.core.store import sequences
from eventnest.core.store.repository import Repository
from eventnest.core.store.tables import documents, projects, suggestions, summaries


class ProjectSettings(NamedTuple):
    """`schema` is the text of a schema file. `guidelines` maps a type to its annotation guideline."""

    id: int
    name: str
    schema: str
    model: str
    tagger: str
    guidelines: dict[str, str]
    last_superseded_run_id: int
    uuid: str


# In the order of the fields of `ProjectSettings`.
_SETTINGS_COLUMNS = ("id", "name", "schema", "model", "tagger", "guidelines", "superseded", "uuid")


class ProjectRepository(Repository):
    def list_projects(self) -> list[ProjectSettings]:
        query = select(*projects.c[_SETTINGS_COLUMNS]).order_by(projects.c.id)
        try:
            return [ProjectSettings(*row) for row in self._connection.execute(query)]
        except CorruptDataError as error:
            raise CorruptDataError(f"table projects is damaged: {error}; restore from a backup") from error

    def get_settings(self, project_id: int) -> ProjectSettings:
        return next(settings for settings in self.list_projects() if settings.id == project_id)

    def get_next_id(self) -> int:
        return sequences.get_next_id(self._connection, projects)

    def add_project(self, project_id: int, name: str, schema: str, model: str, tagger: str) -> None:
        self._connection.execute(
            insert(projects).values(
                id=project_id,
                name=name,
                schema=schema,
                model=model,
                tagger=tagger,
                guidelines={},
                superseded=0,
                uuid=uuid4().hex,
            )
        )
        sequences.advance_id_sequence(self._connection, projects)

    def update_project(self, project_id: int, **column_values: Any) -> None:
        """Set `column_values`. A change of `model` supersedes every existing suggestion run."""
        if "model" in column_values:
            self._supersede_runs(project_id, column_values["model"])
        self._connection.execute(update(projects).filter_by(id=project_id).values(**column_values))

    def _supersede_runs(self, project_id: int, new_model: str) -> None:
        last_run_id = select(func.coalesce(func.max(suggestions.c.id), 0)).scalar_subquery()
        statement = update(projects).filter_by(id=project_id).where(projects.c.model != new_model)
        if self._connection.execute(statement.values(superseded=last_run_id)).rowcount:
            # `summaries.unread` of an unfinished document depends on the model.
            is_in_project = summaries.c.document_id.in_(
                select(documents.c.id).filter_by(project_id=project_id)
            )
            is_unfinished = summaries.c.finished < summaries.c.sentences
            self._connection.execute(delete(summaries).where(is_in_project, is_unfinished))
