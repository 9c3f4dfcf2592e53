"""The set of document versions to which a query is restricted."""

from typing import NamedTuple

from sqlalchemy import ColumnElement

from eventnest.core.store.tables import documents


class DocumentScope(NamedTuple):
    """The versions that are assigned to `curator`, or the project versions if `curator` is empty."""

    project_id: int
    curator: str = ""


def build_scope_filter(scope: DocumentScope) -> ColumnElement[bool]:
    return (documents.c.project_id == scope.project_id) & (documents.c.curator == scope.curator)
