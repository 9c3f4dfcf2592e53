"""Validation of the events of imported documents against a project's schema."""

from collections.abc import Iterable

from eventnest.core.documents.document import Attribute, Document, Event
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ValidationError


def find_schema_violations(schema: Schema, documents: Iterable[Document]) -> list[str]:
    """Return each distinct reason why `schema` does not allow an event or one of its attributes.

    Other annotations, such as the diseases of a PubTator record, are kept without a definition.
    """
    violations: dict[str, None] = {}
    for document in documents:
        for event in document.events:
            violations |= dict.fromkeys(
                schema.find_violations(event.type, document.get_argument_types(event))
            )
        for attribute in document.get_annotations(Attribute):
            if isinstance(document[attribute.target], Event) and attribute.type not in schema.attributes:
                violations[f"the schema has no attribute {attribute.type}"] = None
    return list(violations)


def check_events_fit_schema(schema: Schema, documents: Iterable[Document], project_name: str) -> None:
    """Raise `ValidationError` with the result of `find_schema_violations`, unless it is empty."""
    if violations := find_schema_violations(schema, documents):
        raise ValidationError(
            f"the events do not fit the schema of project {project_name}: {'; '.join(violations)}. "
            "Extend the schema with eventnest import --schema infer (or --schema FILE) or on the Project "
            "page, or import into a new project"
        )
