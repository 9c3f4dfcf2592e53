"""Mapping the entity types and database IDs of a record to those of a schema."""

import re
from typing import NamedTuple

from eventnest.core.documents.document import Document, Mention
from eventnest.core.documents.schema import Schema
from eventnest.core.formats.schema_conf import load_built_in_schema

# An entity that has this key is read without mapping. The value states whether it is given.
GIVEN_KEY = "given"
_NULL_REFERENCES = {"", "-", "-1", "none"}


class EntityFields(NamedTuple):
    type: str
    is_given: bool
    reference: str


def resolve_entity(type: str, reference: str, schema: Schema) -> EntityFields:
    """Resolve `type` as an alias unless `schema` or the default schema defines it.

    A numeric `reference` gets the namespace of the type as a prefix.
    """
    default_schema = load_built_in_schema()
    type = type if type in default_schema.entities else schema.resolve_entity_type(type)
    if type not in schema.entities:
        type, schema = default_schema.resolve_entity_type(type), default_schema
    if reference.lower() in _NULL_REFERENCES:
        reference = ""
    elif re.fullmatch(r"[\d;,]+", reference):
        default_namespace = default_schema.namespaces.get(default_schema.resolve_entity_type(type))
        namespace = schema.namespaces.get(type) or default_namespace
        reference = f"{namespace}:{reference}" if namespace else reference
    return EntityFields(type, type not in schema.predicted_entity_types, reference)


def format_given_key(document: Document, entity: Mention) -> dict[str, bool]:
    """Return `GIVEN_KEY` with its value if `entity` would otherwise change when read without a schema."""
    fields = EntityFields(entity.type, entity.given, document.get_reference_value(entity.id))
    default_schema = load_built_in_schema()
    is_stable = resolve_entity(fields.type, fields.reference, default_schema) == fields
    return {} if is_stable and entity.type not in default_schema.events else {GIVEN_KEY: entity.given}
