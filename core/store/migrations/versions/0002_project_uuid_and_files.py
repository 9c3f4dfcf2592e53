"""Add `projects.uuid`, the table of upload results, and the table in which a backup holds models."""

from datetime import UTC
from hashlib import blake2b

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "model_files",
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("chunk_index", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("path", "chunk_index", name=op.f("pk_model_files")),
    )
    op.create_table(
        "import_reports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_import_reports_project_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import_reports")),
        sqlite_autoincrement=True,
    )
    # Not a batch operation: SQLite would drop and recreate `projects`, which cascades to every document.
    op.add_column("projects", sa.Column("uuid", sa.Text(), nullable=False, server_default=""))
    connection = op.get_bind()
    for project_id, name in connection.execute(sa.text("SELECT id, name FROM projects")).all():
        connection.execute(
            sa.text("UPDATE projects SET uuid = :uuid WHERE id = :id"),
            {"uuid": _derive_uuid(connection, project_id, name), "id": project_id},
        )


def _derive_uuid(connection: sa.Connection, project_id: int, name: str) -> str:
    """Hash the project's name, first document, and the time of its first action or else suggestion.

    A read-only database is migrated in a new copy each time, and must get the same UUID each time.
    """
    parameters = {"id": project_id}
    first_row = "WHERE project_id = :id ORDER BY id LIMIT 1"
    document_name = connection.scalar(sa.text(f"SELECT name FROM documents {first_row}"), parameters)
    suggestion_rows = "suggestions JOIN documents ON documents.id = document_id"
    time_queries = (
        f"SELECT at FROM actions {first_row}",
        f"SELECT at FROM {suggestion_rows} WHERE project_id = :id ORDER BY suggestions.id LIMIT 1",
    )
    times = (connection.scalar(sa.text(q).columns(at=sa.DateTime), parameters) for q in time_queries)
    first_time = next(filter(None, times), None)
    if first_time and first_time.tzinfo:
        first_time = first_time.astimezone(UTC).replace(tzinfo=None)
    return blake2b(f"{name}\n{document_name}\n{first_time}".encode(), digest_size=16).hexdigest()
