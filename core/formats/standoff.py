"""Lossless parsing and formatting of BioNLP standoff (.a1, .a2) and brat (.ann) annotations."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from eventnest.core.documents.document import (
    LINE_BREAKS,
    Annotation,
    Argument,
    Attribute,
    Document,
    Equiv,
    Event,
    Mention,
    Note,
    Relation,
    Span,
    UnknownAnnotation,
    get_covered_text,
)
from eventnest.core.documents.nesting import NestingError, sort_topologically
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import EventnestError, FormatError, ValidationError
from eventnest.core.formats.input_files import BYTE_ORDER_MARK, is_blank
from eventnest.core.formats.interfaces import PerDocumentFormat

# The files of one document. Each refers only to those before it.
SUFFIXES = (".txt", ".a1", ".a2", ".ann")
_ID = re.compile(r"\*|#\S*|[A-Za-z]+\d\S*")
_KNOWN_ID_PREFIXES = "TEMARN#*"
_REPEATABLE_IDS = ("*", "#")
_MAX_ROLE_NUMBER_DIGITS = 9
_OFFSETS = re.compile(r"\d{1,12} \d{1,12}(?: ?; ?\d{1,12} \d{1,12})*", re.ASCII)
_LINE_BREAKS_TO_SPACES = str.maketrans(dict.fromkeys(LINE_BREAKS, " "))


class Layer(NamedTuple):
    """One annotation file. `file` names it in messages, and `is_given` is true for an .a1."""

    file: str
    content: str
    is_given: bool = False


def parse_document(
    name: str, text: str, layers: Iterable[Layer], existing_annotations: Iterable[Annotation] = ()
) -> Document:
    """Parse and validate `layers`, which may refer to `existing_annotations`, or raise FormatError."""
    annotations = list(existing_annotations)
    locations = {annotation.id: ("the given entities", 0) for annotation in annotations}
    parsed_lines: list[tuple[Annotation, str, int]] = []
    is_annotated = has_empty_a1 = False
    for file, content, is_given in layers:
        is_annotated |= not is_given
        has_empty_a1 |= is_given and is_blank(content)
        for line_number, line in enumerate(re.split(r"\r\n|\r|\n", content.removeprefix(BYTE_ORDER_MARK)), 1):
            if not line.strip():
                continue
            try:
                annotation = parse_line(line, text, is_given)
            except EventnestError as error:
                raise FormatError(file, str(error), line_number) from None
            if annotation.id in locations and annotation.id not in _REPEATABLE_IDS:
                first_file, first_line_number = locations[annotation.id]
                location = f"{first_file}, line {first_line_number}" if first_line_number else first_file
                raise FormatError(file, f"{annotation.id} is already defined in {location}", line_number)
            locations[annotation.id] = (file, line_number)
            annotations.append(annotation)
            parsed_lines.append((annotation, file, line_number))
    document = Document(name, text, tuple(annotations), is_annotated, has_complete_entities=has_empty_a1)
    for annotation, file, line_number in parsed_lines:
        if reason := _find_reference_error(document, annotation):
            raise FormatError(file, reason, line_number)
    try:
        sort_topologically(document.events)
    except NestingError as error:
        file, line_number = locations[error.id]
        raise FormatError(file, str(error), line_number) from None
    return document


def _find_reference_error(document: Document, annotation: Annotation) -> str | None:
    for id in annotation.references:
        if id not in document.by_id:
            return f"{annotation.id} refers to {id}, which is not defined"
        if isinstance(annotation, Event) and not isinstance(document[id], Mention | Event):
            return f"{annotation.id} refers to {id}, which is neither a text span nor an event"
    if isinstance(annotation, Event) and annotation.trigger not in document.mentions:
        return f"the trigger of {annotation.id} is {annotation.trigger}, which is not a text span"
    return None


def parse_line(line: str, text: str, is_given: bool = False) -> Annotation:
    """Parse one annotation of the document `text`, or raise ValidationError. References are not checked."""
    id, tab, remainder = line.lstrip().partition("\t")
    id = id.rstrip()
    if line.startswith("#") and not (tab and _ID.fullmatch(id)):
        return UnknownAnnotation("#", "", tail=line.rstrip()[1:], given=is_given)
    if not tab or not _ID.fullmatch(id):
        raise ValidationError(f"expected an ID such as T1 and then a tab, found {line[:60]!r}")
    if id[0] not in _KNOWN_ID_PREFIXES:
        return UnknownAnnotation(id, "", tail="\t" + remainder.rstrip(), given=is_given)
    body, _, tail = remainder.strip().partition("\t")
    type, *fields = body.split() or [""]
    if id[0] == "T":
        return _parse_mention(id, type, " ".join(fields), tail, text, is_given)
    if id[0] == "E":
        (event_type, trigger_id), *arguments = _parse_arguments([type, *fields])
        return Event(id, event_type, trigger_id, tuple(arguments), given=is_given, tail=tail)
    if not fields:
        raise ValidationError(f"{id} needs a type and the ID that it refers to")
    if id == "*":
        return Equiv(id, type, tuple(fields), given=is_given, tail=tail)
    if id[0] == "R":
        return Relation(id, type, _parse_arguments(fields), given=is_given, tail=tail)
    if not _ID.fullmatch(fields[0]):  # such as brat's note on a whole sentence or document
        return UnknownAnnotation(id, "", tail="\t" + remainder.rstrip(), given=is_given)
    annotation_class = Attribute if id[0] in "MA" else Note
    return annotation_class(id, type, fields[0], " ".join(fields[1:]), given=is_given, tail=tail)


def _parse_arguments(fields: list[str]) -> tuple[Argument, ...]:
    arguments = tuple(Argument(*field.rpartition(":")[::2]) for field in fields)
    for field, argument in zip(fields, arguments, strict=True):
        if not all(argument) or len(argument.role) - len(argument.base_role) > _MAX_ROLE_NUMBER_DIGITS:
            raise ValidationError(f"expected a name and an ID, as in Theme:T1, found {field[:60]!r}")
    return arguments


def _parse_mention(
    id: str, type: str, offsets: str, expected_text: str, text: str, is_given: bool
) -> Mention:
    if not _OFFSETS.fullmatch(offsets):
        raise ValidationError(f"{id} needs a type, a start and an end offset, then a tab and its text")
    fragments = tuple(Span(*map(int, pair.split())) for pair in offsets.split(";"))
    for start, end in fragments:
        if start >= end:
            raise ValidationError(f"{id} ends at {end}, which is not after its start at {start}")
    if sum(min(end, len(text)) - start for start, end in fragments) > len(text):
        raise ValidationError(f"the fragments of {id} are longer than the whole text")
    covered_text = get_covered_text(text, fragments)
    is_out_of_range = max(end for _, end in fragments) > len(text)
    if is_out_of_range or (expected_text and expected_text.split() != covered_text.split()):
        length_note = f" {len(text)} characters, and so only" if is_out_of_range else ""
        raise ValidationError(
            f"{id} expects {expected_text[:200]!r} at {offsets}, "
            f"but the text has{length_note} {covered_text[:200]!r}. {_explain_offset_mismatch(text)}"
        )
    return Mention(id, type, fragments, covered_text, given=is_given)


def _explain_offset_mismatch(text: str) -> str:
    """Return the most probable reason why offsets do not match `text`."""
    if text.startswith(BYTE_ORDER_MARK):
        return "The .txt starts with a byte order mark, which counts as a character"
    if "\r\n" in text:
        return "The .txt has Windows line endings, and each counts as two characters"
    if not text.isascii():
        return "Offsets count characters, not bytes"
    return "Offsets count from 0, in the .txt exactly as it is stored"


def mark_given_entities(document: Document, schema: Schema) -> Document:
    """Mark the entities that `schema` does not predict, and their notes, as given.

    brat has one annotation file, so only the schema can separate the .a1 layer from the .a2 layer.
    """
    predicted_types = schema.predicted_entity_types | schema.events.keys()
    given_ids = {entity.id for entity in document.entities if entity.type not in predicted_types}

    def is_given(annotation: Annotation) -> bool:
        return annotation.id in given_ids or (isinstance(annotation, Note) and annotation.target in given_ids)

    return replace(document, annotations=tuple(replace(a, given=is_given(a)) for a in document.annotations))


def format_line(annotation: Annotation) -> str:
    match annotation:
        case Mention():
            offsets = ";".join(f"{start} {end}" for start, end in annotation.fragments)
            fields = [annotation.type, offsets]
            annotation = replace(annotation, tail=annotation.text.translate(_LINE_BREAKS_TO_SPACES))
        case Event():
            fields = [f"{annotation.type}:{annotation.trigger}", *map(":".join, annotation.arguments)]
        case Relation():
            fields = [annotation.type, *map(":".join, annotation.arguments)]
        case Attribute():
            fields = [annotation.type, annotation.target, annotation.value]
        case Equiv():
            fields = [annotation.type, *annotation.members]
        case _:
            return annotation.id + annotation.tail
    return "\t".join(filter(None, [annotation.id, " ".join(filter(None, fields)), annotation.tail]))


def format_lines(annotations: Iterable[Annotation]) -> str:
    """Preserve the order, but move Equiv before events: the official evaluator applies it while reading."""
    before_events: list[Annotation] = []
    from_first_event: list[Annotation] = []
    for annotation in annotations:
        is_deferred = isinstance(annotation, Event) or (
            from_first_event and not isinstance(annotation, Equiv)
        )
        (from_first_event if is_deferred else before_events).append(annotation)
    return "".join(format_line(annotation) + "\n" for annotation in before_events + from_first_event)


def format_standoff_files(document: Document, schema: Schema | None = None) -> dict[str, str]:
    """Return the content of each file by suffix. A layer that was never annotated has no file."""
    files = {".txt": document.text}
    if document.has_complete_entities or document.annotated or document.annotations:
        files[".a1"] = format_lines(a for a in document.annotations if a.given)
    if document.annotated:
        files[".a2"] = format_lines(a for a in document.annotations if not a.given)
    return files


def _format_brat_files(document: Document, schema: Schema | None) -> dict[str, str]:
    return {".txt": document.text, ".ann": format_lines(document.annotations)}


STANDOFF_WRITER = PerDocumentFormat(suffixes=(".txt", ".a1", ".a2"), format_files=format_standoff_files)
BRAT_WRITER = PerDocumentFormat(suffixes=(".txt", ".ann"), format_files=_format_brat_files)
