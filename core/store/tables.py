"""The tables. A change here needs a migration in migrations/versions."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _build_parent_column(parent: str, *, primary_key: bool = False) -> Column[int]:
    """Return the column PARENT_id, which refers to the table PARENTs. Deleting a parent deletes its rows."""
    reference = ForeignKey(f"{parent}s.id", ondelete="CASCADE")
    return Column(f"{parent}_id", Integer, reference, nullable=False, primary_key=primary_key)


# The users who may sign in to a team server.
people = Table(
    "people",
    metadata,
    Column("email", Text, primary_key=True),
    Column("lead", Boolean, nullable=False),
)

projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("schema", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("tagger", Text, nullable=False),
    Column("guidelines", JSON, nullable=False),
    # The suggestion runs up to this ID are from before the last change of model.
    Column("superseded", Integer, nullable=False),
    # Identifies the project across databases. A restore under the same name keeps it.
    Column("uuid", Text, nullable=False, server_default=""),
    sqlite_autoincrement=True,
)

# Each row is a document as imported, and is never updated. The project version has an empty `curator` and
# no `source_id`. An assignment copies it as a curator version, with separate suggestions and decisions.
documents = Table(
    "documents",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_parent_column("project"),
    Column("name", Text, nullable=False),
    Column("annotated", Boolean, nullable=False),
    Column("marked", Boolean, nullable=False),
    Column("text", Text, nullable=False),
    Column("sentences", JSON, nullable=False),
    Column("annotations", JSON, nullable=False),
    Column("curator", Text, nullable=False),
    Column("source_id", Integer, ForeignKey("documents.id", ondelete="CASCADE")),
    UniqueConstraint("project_id", "curator", "name"),
    Index(None, "source_id"),
    sqlite_autoincrement=True,
)

# One row for each run of a model on a document.
suggestions = Table(
    "suggestions",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_parent_column("document"),
    Column("at", DateTime(timezone=True), nullable=False),
    Column("model", Text, nullable=False),
    Column("threshold", Float, nullable=False),
    # [sentence index, fingerprint of its given entities] for each sentence that the run covers.
    Column("seen", JSON, nullable=False),
    Column("annotations", JSON, nullable=False),
    Index(None, "document_id"),
    sqlite_autoincrement=True,
)

# The append-only log. An action has one row in `decisions` for each document that it changes.
actions = Table(
    "actions",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_parent_column("project"),
    Column("at", DateTime(timezone=True), nullable=False),
    Column("curator", Text, nullable=False),
    Column("label", Text, nullable=False),
    # The action that this one undoes or redoes.
    Column("toggles", Integer, ForeignKey("actions.id", ondelete="CASCADE")),
    Column("client", Text, nullable=False),
    # The sequence number that `client` gave the action.
    Column("number", Integer, nullable=False),
    Index(None, "client", "number"),
    sqlite_autoincrement=True,
)

decisions = Table(
    "decisions",
    metadata,
    _build_parent_column("document", primary_key=True),
    _build_parent_column("action", primary_key=True),
    Column("changes", JSON, nullable=False),
    Index(None, "action_id"),
)

# The lexicon, from which database references are suggested.
names = Table(
    "names",
    metadata,
    _build_parent_column("project"),
    Column("key", Text, nullable=False),
    Column("reference", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Index(None, "project_id", "key"),
)

# The result of an upload, kept until its user dismisses it or uploads again. A backup omits it.
import_reports = Table(
    "import_reports",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_parent_column("project"),
    Column("user_name", Text, nullable=False),
    Column("report", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# Only a backup has rows here: the files of its project's models and retraining rounds.
model_files = Table(
    "model_files",
    metadata,
    Column("path", Text, primary_key=True),
    Column("chunk_index", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    # The CRC-32 of `content`. SQLite's integrity check does not detect a damaged value.
    Column("checksum", BigInteger, nullable=False),
)

# The remaining tables are the search index, which is derived from the tables above.
# A document that has no summary has changed since it was last indexed.
summaries = Table(
    "summaries",
    metadata,
    _build_parent_column("document", primary_key=True),
    Column("sentences", Integer, nullable=False),
    Column("finished", Integer, nullable=False),
    Column("events", Integer, nullable=False),
    # The number of undecided suggestions.
    Column("waiting", Integer, nullable=False),
    Column("unsure", Integer, nullable=False),
    # Whether a sentence needs new suggestions.
    Column("unread", Boolean, nullable=False),
)

# One row for each event. `denied` is its negation flag, `reading` its description in words, and `likeness`
# its signature. `start` and `end` are the offsets of its sentence.
findings = Table(
    "findings",
    metadata,
    _build_parent_column("document", primary_key=True),
    Column("event", Text, primary_key=True),
    Column("sentence", Integer, nullable=False),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("type", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("score", Float),
    Column("unsure", Boolean, nullable=False),
    Column("denied", Boolean, nullable=False),
    Column("reading", Text, nullable=False),
    Column("likeness", Text, nullable=False),
    Column("entities", Text, nullable=False),
    Column("links", JSON(none_as_null=True)),
    Index(None, "status", "score"),
    Index(None, "likeness"),
)

entities = Table(
    "entities",
    metadata,
    _build_parent_column("document", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("reference", Text, primary_key=True),
    Index(None, "key"),
    Index(None, "reference"),
)
