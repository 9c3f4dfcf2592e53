"""Inserting rows with explicit IDs into tables whose IDs are normally generated."""

from sqlalchemy import Connection, Table, func, select


def get_next_id(connection: Connection, table: Table) -> int:
    return (connection.scalar(select(func.max(table.c.id))) or 0) + 1


def advance_id_sequence(connection: Connection, table: Table) -> None:
    """Advance PostgreSQL's ID sequence past every row of `table`. SQLite does so on each insert."""
    if connection.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, "id")
        last_id = func.greatest(func.max(table.c.id), func.nextval(sequence))
        connection.execute(select(func.setval(sequence, last_id)))
