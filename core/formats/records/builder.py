"""Building a document from a record, with IDs and type names that are valid in standoff."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from eventnest.core.documents.conventions import ALIAS, REFERENCE
from eventnest.core.documents.document import (
    Annotation,
    Argument,
    Attribute,
    Document,
    Event,
    IdAllocator,
    Mention,
    Note,
    Relation,
    Span,
    get_covered_text,
)
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ValidationError
from eventnest.core.formats import standoff
from eventnest.core.formats.records.entity_types import resolve_entity
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.core.limits import MAX_FILE_BYTES, MB

# Each item is a role and the record's key of the annotation that fills it.
type KeyedArguments = Sequence[tuple[str, Hashable]]


def format_pubmed_name(pmid: str) -> str:
    return f"PMID-{pmid}"


def join_paragraphs(name: str, paragraphs: Iterable[str]) -> Document:
    """Return an unannotated document with a blank line between the non-empty `paragraphs`."""
    text = "\n\n".join(filter(None, map(_collapse_whitespace, paragraphs)))
    return DocumentBuilder(name, text).build_document()


def build_pubmed_document(pmid: str, paragraphs: Iterable[str]) -> Document:
    if not pmid.strip().isdecimal():
        raise ValidationError("the record has no PMID")
    return join_paragraphs(format_pubmed_name(pmid.strip()), paragraphs)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _sanitize_type_name(name: str) -> str:
    return re.sub(r"[\s,|:<>]+", "_", name.strip()) or "Other"


class DocumentBuilder:
    """Collects annotations, in any order, that refer to each other by the record's keys."""

    def __init__(self, name: str, text: str, schema: Schema | None = None) -> None:
        if len(f"{name}{text}".encode()) > MAX_FILE_BYTES:
            raise ValidationError(f"the text is over the limit of {MAX_FILE_BYTES // MB} MB per document")
        if "\0" in text:
            raise ValidationError("the text contains NUL characters")
        self.name, self.text = name, text
        self.schema = schema or load_built_in_schema()
        self._id_allocator = IdAllocator(())
        self._ids_by_key: dict[Hashable, str] = {}
        self._mentions: dict[tuple[str, tuple[Span, ...]], Mention] = {}
        self._notes: list[Note] = []
        self._events: list[tuple[Event, KeyedArguments, Iterable[str]]] = []
        self._relations: list[tuple[str, KeyedArguments]] = []

    def _add_mention(self, type: str, spans: Sequence[Span], expected_text: str, is_given: bool) -> Mention:
        """Return the mention of `type` at `spans`, which is created unless it exists."""
        fragments = tuple(f for span in spans for f in Mention.from_span(self.text, span, "", "").fragments)
        covered_text = get_covered_text(self.text, fragments)
        # Formats join the fragments of a discontinuous mention differently, so its text is not compared.
        is_mismatch = expected_text and len(spans) == 1 and expected_text.split() != covered_text.split()
        if not fragments or is_mismatch:
            offsets = ";".join(f"{start} {end}" for start, end in spans)
            raise ValidationError(
                f"the record expects {expected_text[:200]!r} at {offsets}, "
                f"but the text has {covered_text[:200]!r}"
            )
        if (type, fragments) not in self._mentions:
            id = self._id_allocator.allocate("T")
            self._mentions[type, fragments] = Mention(id, type, fragments, covered_text, given=is_given)
        return self._mentions[type, fragments]

    def add_entity(
        self,
        key: Hashable,
        type: str,
        spans: Sequence[Span],
        expected_text: str = "",
        reference: str = "",
        is_given: object = None,
    ) -> None:
        """If `is_given` is a bool, `type` and `reference` are kept. Otherwise the schema decides each."""
        type, reference = _sanitize_type_name(type), "".join(reference.split())
        if not isinstance(is_given, bool):
            type, is_given, reference = resolve_entity(type, reference, self.schema)
        mention_count = len(self._mentions)
        mention = self._add_mention(type, spans, expected_text, is_given)
        self._ids_by_key[key] = mention.id
        if reference and len(self._mentions) > mention_count:
            id = self._id_allocator.allocate("N")
            self._notes.append(Note(id, REFERENCE, mention.id, reference, given=mention.given))

    def add_alias(self, key: Hashable, alias: str) -> None:
        id = self._id_allocator.allocate("#")
        self._notes.append(Note(id, ALIAS, self._ids_by_key[key], tail=_collapse_whitespace(alias)))

    def add_event(
        self,
        key: Hashable,
        type: str,
        trigger_spans: Sequence[Span],
        arguments: KeyedArguments,
        flags: Iterable[str] = (),
        tail: str = "",
    ) -> None:
        trigger = self._add_mention(_sanitize_type_name(type), trigger_spans, "", is_given=False)
        event = Event(
            self._id_allocator.allocate("E"), trigger.type, trigger.id, tail=_collapse_whitespace(tail)
        )
        self._ids_by_key[key] = event.id
        self._events.append((event, arguments, flags))

    def add_relation(self, type: str, arguments: KeyedArguments) -> None:
        self._relations.append((_sanitize_type_name(type), arguments))

    def _resolve_arguments(self, arguments: KeyedArguments) -> tuple[Argument, ...]:
        for _, key in arguments:
            if key not in self._ids_by_key:
                raise ValidationError(f"an event refers to {key}, which is not defined")
        return tuple(Argument(_sanitize_type_name(role), self._ids_by_key[key]) for role, key in arguments)

    def build_document(self, is_annotated: bool = False) -> Document:
        """Validate the annotations. A document with events is annotated whatever `is_annotated` is."""
        allocate_id = self._id_allocator.allocate
        annotations: list[Annotation] = [*self._mentions.values(), *self._notes]
        for event, arguments, flags in self._events:
            annotations.append(replace(event, arguments=self._resolve_arguments(arguments)))
            annotations += [
                Attribute(allocate_id("M"), _sanitize_type_name(flag), event.id) for flag in flags
            ]
        given_ids = {mention.id for mention in self._mentions.values() if mention.given}
        for type, arguments in self._relations:
            # A relation between database IDs has no mentions to refer to, and is dropped.
            if len(arguments) > 1 and all(key in self._ids_by_key for _, key in arguments):
                relation = Relation(allocate_id("R"), type, self._resolve_arguments(arguments))
                annotations.append(replace(relation, given=given_ids.issuperset(relation.references)))
        # A round trip through standoff applies every check that an .a2 gets. Encoding rejects surrogates.
        layers = [
            standoff.Layer("as standoff", lines.encode().decode(), is_given)
            for is_given in (True, False)
            if (lines := standoff.format_lines(a for a in annotations if a.given == is_given))
        ]
        document = standoff.parse_document(self.name, self.text, layers)
        return replace(document, annotated=is_annotated or bool(self._events), has_complete_entities=False)
