"""Copying a project's rows from one database into another."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam, func, insert, select

from eventnest.core.errors import CorruptDataError
from eventnest.core.store import sequences, serialization
from eventnest.core.store.tables import (
    actions,
    decisions,
    documents,
    entities,
    findings,
    import_reports,
    metadata,
    projects,
    suggestions,
    summaries,
)
from eventnest.core.store.transaction import Transaction

COPY_BATCH_SIZE = 1000
_DERIVED_TABLES = (summaries, findings, entities)


def copy_project(
    source: Transaction,
    source_id: int,
    target: Transaction,
    target_id: int,
    overrides: Mapping[str, object],
    damaged_ids: Collection[int] | None = None,
) -> None:
    """Copy the project `source_id` as `target_id`. `overrides` replaces columns of its row in `projects`.

    Other IDs are offset past those in `target`, which keeps their order. Unless `damaged_ids` is None, those
    documents are omitted, and so are the derived tables, which are rebuilt on demand.
    """
    omitted_tables = (import_reports, *(() if damaged_ids is None else _DERIVED_TABLES))
    tables = [
        table
        for table in metadata.sorted_tables
        if (table is projects or table.foreign_keys) and table not in omitted_tables
    ]
    id_offsets = {
        table: (target_id if table is projects else sequences.get_next_id(target.connection, table))
        - _get_min_id(source.connection, table, source_id)
        for table in tables
        if "id" in table.c
    }

    def build_filter(table: Table) -> list[ColumnElement[bool]]:
        exclusions = _build_exclusion_filter(table, damaged_ids) if damaged_ids else ()
        return [_build_project_filter(table, source_id), *exclusions]

    is_superseded = (
        suggestions.c.id <= select(projects.c.superseded).filter_by(id=source_id).scalar_subquery()
    )
    last_superseded_id = source.connection.scalar(
        select(func.max(suggestions.c.id)).where(*build_filter(suggestions), is_superseded)
    )
    project_values = {
        **overrides,
        "superseded": last_superseded_id + id_offsets[suggestions] if last_superseded_id else 0,
    }
    for table in tables:
        column_offsets = {key.parent.name: id_offsets[key.column.table] for key in table.foreign_keys}
        column_offsets |= {"id": id_offsets[table]} if table in id_offsets else {}
        fixed_values = project_values if table is projects else {}
        query = select(table).where(*build_filter(table)).order_by(*table.primary_key)
        try:
            result = source.connection.execute(query.execution_options(yield_per=COPY_BATCH_SIZE))
            for batch in result.mappings().partitions():
                rows = [
                    {name: _convert_value(value, column_offsets.get(name)) for name, value in row.items()}
                    | fixed_values
                    for row in batch
                ]
                target.connection.execute(insert(table), rows)
        except (TypeError, ValueError) as error:  # SQLite lets any column hold any value
            raise CorruptDataError(f"a value in table {table.name} is invalid ({error})") from error
        if table in id_offsets:
            sequences.advance_id_sequence(target.connection, table)


def _get_min_id(connection: Connection, table: Table, project_id: int) -> int:
    return (
        connection.scalar(select(func.min(table.c.id)).where(_build_project_filter(table, project_id))) or 0
    )


def _build_project_filter(table: Table, project_id: int) -> ColumnElement[bool]:
    if table is projects:
        return projects.c.id == project_id
    if "project_id" in table.c:
        return table.c.project_id == project_id
    return table.c.document_id.in_(select(documents.c.id).filter_by(project_id=project_id))


def _build_exclusion_filter(table: Table, document_ids: Collection[int]) -> list[ColumnElement[bool]]:
    """Return the conditions that omit the rows of `table` that belong only to `document_ids`."""
    # Literal values, because the number of bound parameters is limited.
    excluded_ids: Any = bindparam("excluded_ids", list(document_ids), expanding=True, literal_execute=True)
    if table is actions:
        kept_action_ids = select(decisions.c.action_id).where(decisions.c.document_id.not_in(excluded_ids))
        return [actions.c.id.in_(kept_action_ids)]
    column = documents.c.id if table is documents else table.c.get("document_id")
    return [] if column is None else [column.not_in(excluded_ids)]


def _convert_value(value: Any, id_offset: int | None) -> Any:
    """Return a timestamp in UTC, an ID with `id_offset` added, and any other value unchanged."""
    if isinstance(value, datetime):
        return serialization.convert_to_utc(value)
    return value + id_offset if id_offset and value is not None else value
