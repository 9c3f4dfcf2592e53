"""The entity types, event types, roles and attributes that annotations may use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from eventnest.core.documents.document import Attribute, Document, Event, Mention, Relation


@dataclass(frozen=True)
class Role:
    """An argument slot. `targets` are the allowed types. A `max_count` of None means no limit."""

    name: str
    targets: frozenset[str]
    min_count: int = 1
    max_count: int | None = 1

    def has_capacity(self, count: int) -> bool:
        """Return whether an event with `count` arguments in this role may have another."""
        return self.max_count is None or count < self.max_count


type Roles = dict[str, Role]


@dataclass(frozen=True)
class AttributeType:
    """An attribute that is allowed on the types in `targets`. One without `values` is a flag."""

    targets: frozenset[str]
    values: tuple[str, ...] = ()


class VerbalizationTemplate(NamedTuple):
    """The words for an event type: `verb` as in "A increases B", and `noun` as in "increase of B"."""

    verb: str
    noun: str


@dataclass(frozen=True)
class Schema:
    """The type definitions of a corpus, a model or a project.

    `predicted_entity_types` are predicted together with events. The other `entities` are given as input.
    `aliases` has the names that other sources use for an entity type or a role. `namespaces` has, for an
    entity type, the database that a numeric ID without a prefix belongs to.
    """

    entities: tuple[str, ...]
    events: dict[str, Roles]
    relations: dict[str, Roles] = field(default_factory=dict)
    attributes: dict[str, AttributeType] = field(default_factory=dict)
    predicted_entity_types: frozenset[str] = frozenset()
    verbalizations: dict[str, VerbalizationTemplate] = field(default_factory=dict)
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    namespaces: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def given_entity_types(self) -> tuple[str, ...]:
        return tuple(type for type in self.entities if type not in self.predicted_entity_types)

    @cached_property
    def _types_by_alias(self) -> dict[str, str]:
        types = (type for type in reversed(self.entities) if self.aliases.get(type))
        return {normalize_type_name(name): type for type in types for name in (type, *self.aliases[type])}

    def resolve_entity_type(self, type: str) -> str:
        """Return the entity type of which `type` is an alias, or `type` if it is defined or unknown."""
        if type in self.entities or type in self.events:
            return type
        return self._types_by_alias.get(normalize_type_name(type), type)

    def expand_aliases(self, types: Iterable[str]) -> set[str]:
        """Return `types` and those of their aliases that the schema does not define as types."""
        expanded = set(types)
        aliases = [alias for type in expanded for alias in self.aliases.get(type, ())]
        return expanded | {alias for alias in aliases if alias not in self.entities}

    def resolve_aliases(self, document: Document) -> Document:
        """Give each given entity the schema's name for its type, unless that would duplicate an entity."""
        existing = {(entity.type, entity.fragments) for entity in document.given_entities}
        renamed: dict[str, Mention] = {}
        for entity in document.given_entities:
            type = self.resolve_entity_type(entity.type)
            if (type, entity.fragments) not in existing:
                existing.add((type, entity.fragments))
                renamed[entity.id] = replace(entity, type=type)
        if not renamed:
            return document
        return replace(document, annotations=tuple(renamed.get(a.id, a) for a in document.annotations))

    def get_flags(self, type: str) -> tuple[str, ...]:
        """Return the names of the valueless attributes that are allowed on `type`."""
        return tuple(name for name, a in self.attributes.items() if not a.values and type in a.targets)

    def get_roles(self, event_type: str) -> Roles:
        """Return the roles of `event_type`. An undefined type has none."""
        return self.events.get(event_type, {})

    def allows_argument(self, event_type: str, role: str, target_type: str) -> bool:
        """Return whether `event_type` has `role` and it accepts `target_type`. Counts are not checked."""
        roles = self.get_roles(event_type)
        return role in roles and self.resolve_entity_type(target_type) in roles[role].targets

    def find_violations(self, type: str, arguments: Sequence[tuple[str, str]]) -> list[str]:
        """Return a message for each rule that an event of `type` with `arguments` would violate.

        `arguments` are (base role, target type) pairs. Missing roles are left to `find_missing_roles`.
        """
        if type not in self.events:
            return [f"the schema has no event type {type}"]
        roles = self.events[type]
        violations = []
        for name, target_type in arguments:
            if name not in roles:
                violations.append(f"{type} has no role {name}")
            elif not self.allows_argument(type, name, target_type):
                violations.append(f"the {name} of {type} cannot be of type {target_type}")
        counts = Counter(name for name, _ in arguments)
        overfull_roles = (role for name, role in roles.items() if not role.has_capacity(counts[name] - 1))
        return violations + [f"{type} takes at most {role.max_count} {role.name}" for role in overfull_roles]

    def find_missing_roles(self, event: Event) -> list[str]:
        """Return the roles in which `event` has fewer than `min_count` arguments."""
        filled_roles = [argument.base_role for argument in event.arguments]
        roles = self.get_roles(event.type)
        return [name for name, role in roles.items() if filled_roles.count(name) < role.min_count]

    def allows_event(self, document: Document, event: Event) -> bool:
        violations = self.find_violations(event.type, document.get_argument_types(event))
        return not violations and not self.find_missing_roles(event)

    def __or__(self, other: Schema) -> Schema:
        """Return the union: a schema that allows every annotation that either schema allows."""
        attributes = dict(self.attributes)
        for name, new in other.attributes.items():
            old = attributes.get(name, new)
            values = tuple(dict.fromkeys(old.values + new.values))
            attributes[name] = AttributeType(old.targets | new.targets, values)
        return Schema(
            tuple(dict.fromkeys(self.entities + other.entities)),
            merge_type_definitions([*self.events.items(), *other.events.items()]),
            merge_type_definitions([*self.relations.items(), *other.relations.items()]),
            attributes,
            (self.predicted_entity_types | other.predicted_entity_types)
            - {*self.given_entity_types, *other.given_entity_types},
            self.verbalizations | other.verbalizations,
            self.aliases | other.aliases,
            self.namespaces | other.namespaces,
        )

    @classmethod
    def infer(cls, documents: Iterable[Document]) -> Schema:
        """Return the most restrictive schema that allows every annotation of `documents`."""
        schema = cls((), {})
        for document in documents:
            schema |= _infer_document_schema(document)
        # Required roles come first, so that Theme precedes Cause regardless of their order in the corpus.
        events = {
            type: dict(sorted(roles.items(), key=lambda item: not item[1].min_count))
            for type, roles in schema.events.items()
        }
        return replace(schema, events=events)


def _infer_document_schema(document: Document) -> Schema:
    attributes_by_type = defaultdict(list)
    for attribute in document.get_annotations(Attribute):
        attributes_by_type[attribute.type].append(attribute)
    entity_types = tuple(dict.fromkeys(entity.type for entity in document.entities))
    relations = document.get_annotations(Relation)
    return Schema(
        entity_types,
        merge_type_definitions((event.type, _infer_roles(document, event)) for event in document.events),
        merge_type_definitions((relation.type, _infer_roles(document, relation)) for relation in relations),
        {
            name: AttributeType(
                frozenset(document[attribute.target].type for attribute in attributes),
                tuple(dict.fromkeys(attribute.value for attribute in attributes if attribute.value)),
            )
            for name, attributes in attributes_by_type.items()
        },
        frozenset(entity_types) - {entity.type for entity in document.given_entities},
    )


def _infer_roles(document: Document, annotation: Event | Relation) -> Roles:
    target_types = defaultdict(list)
    for argument in annotation.arguments:
        name = argument.base_role if isinstance(annotation, Event) else argument.role
        target_types[name].append(document[argument.target].type)
    return {
        name: Role(name, frozenset(types), len(types), len(types)) for name, types in target_types.items()
    }


def normalize_type_name(name: str) -> str:
    """Return `name` in lowercase, without punctuation and spaces, for comparing aliases."""
    return re.sub(r"[\W_]", "", name).lower()


def merge_type_definitions(definitions: Iterable[tuple[str, Roles]]) -> dict[str, Roles]:
    """Merge the (type, roles) pairs that share a type into one definition that allows them all."""
    merged: dict[str, Roles] = {}
    for type, roles in definitions:
        previous = merged.get(type, roles)
        merged[type] = {name: _merge_role(name, previous, roles) for name in previous | roles}
    return merged


def _merge_role(name: str, first_roles: Roles, second_roles: Roles) -> Role:
    absent_role = Role(name, frozenset(), 0, 0)
    first, second = first_roles.get(name, absent_role), second_roles.get(name, absent_role)
    max_count = (
        None
        if first.max_count is None or second.max_count is None
        else max(first.max_count, second.max_count)
    )
    return Role(name, first.targets | second.targets, min(first.min_count, second.min_count), max_count)
