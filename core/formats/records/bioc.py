"""BioC, in XML and JSON. An event is a relation with a `trigger` node."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lxml import etree
from lxml.builder import E

from eventnest.core.documents.document import Document, Relation, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.formats.interfaces import Reader, SingleFileFormat
from eventnest.core.formats.records.builder import DocumentBuilder
from eventnest.core.formats.records.entity_types import GIVEN_KEY, format_given_key
from eventnest.core.formats.records.json_stream import JsonObject, scan_json
from eventnest.core.formats.records.status import apply_status, format_status
from eventnest.core.formats.records.xml_stream import Element, get_tag_name, get_text, scan_xml

_XML_HEADER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n'
    "<collection><source>eventnest</source><date/><key/>\n"
)
_XML_FOOTER = "</collection>\n"
_TRIGGER_ROLE = "trigger"
# Infons with this prefix are eventnest's extensions, and have JSON values.
_EXTENSION_PREFIX = "eventnest_"
_REFERENCE_KEYS = ("identifier", "ncbi gene", "ncbi_gene", "cui", "mesh", "concept_id", "normalized_id")
_REPEATED_TAGS = ("passage", "sentence", "annotation", "relation", "location", "node")
_MAX_PASSAGE_GAP = 1000
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _is_xml_document(element: Element) -> bool:
    return element.find("passage") is not None


def _convert_to_json(element: Element) -> JsonObject:
    value: dict[str, Any] = {**element.attrib, "infons": {}}
    for child in element:
        tag = get_tag_name(child)
        if tag == "infon":
            value["infons"][child.get("key", "")] = get_text(child)
        elif tag in _REPEATED_TAGS:
            value.setdefault(f"{tag}s", []).append(_convert_to_json(child))
        elif tag:
            value[tag] = get_text(child)
    return value


def _get_collection(value: JsonObject) -> list[Any] | None:
    """Return the documents of a collection. PubTator 3 lists them under a different key."""
    documents = value.get("documents", value.get("PubTator3"))
    return documents if isinstance(documents, list) else None


def _is_bioc_json(value: JsonObject) -> bool:
    return _get_collection(value) is not None or "passages" in value


def _split_json_documents(value: JsonObject) -> list[JsonObject]:
    if (documents := _get_collection(value)) is None:
        return [value]
    return [document for document in documents if isinstance(document, dict) and "passages" in document]


def _iterate_sections(section: JsonObject) -> Iterator[JsonObject]:
    """Yield a document, passage or sentence, and then the passages and sentences in it."""
    yield section
    for child in (*(section.get("passages") or ()), *(section.get("sentences") or ())):
        yield from _iterate_sections(child)


class _Passage(NamedTuple):
    declared_offset: int
    actual_offset: int
    text: str


class _DocumentText:
    """Joins passages, each at its declared offset if possible, so that the file's offsets are preserved."""

    def __init__(self, sections: list[JsonObject]) -> None:
        self._passages: list[_Passage] = []
        chunks: list[str] = []
        length = 0
        for section in sections:
            if text := section.get("text"):
                offset = int(section["offset"])
                min_gap = int(bool(chunks) and not chunks[-1][-1].isspace())
                gap = offset - length if min_gap <= offset - length <= _MAX_PASSAGE_GAP else min_gap
                chunks += ["\n" * gap, text]
                self._passages.append(_Passage(offset, length + gap, text))
                length += gap + len(text)
        self._passages.sort()
        self.text = "".join(chunks)

    def resolve_spans(self, annotation: JsonObject) -> list[Span]:
        """The standard counts bytes, but most tools count characters. The annotation's text decides."""
        expected_text = annotation.get("text") or ""
        spans = []
        for location in annotation["locations"]:
            offset, length = int(location["offset"]), int(location["length"])
            index = bisect_right(self._passages, offset, key=lambda passage: passage.declared_offset) - 1
            declared_offset, actual_offset, text = self._passages[max(0, index)]
            start = offset - declared_offset
            if expected_text and text[start : start + length] != expected_text:
                prefix = text.encode()[:start].decode(errors="ignore")
                if text.startswith(expected_text, len(prefix)):
                    start, length = len(prefix), len(expected_text)
            spans.append(Span(actual_offset + start, actual_offset + start + length))
        return spans


def _get_infon(item: JsonObject, *keys: str) -> str:
    """Return the first non-empty infon among the lowercase `keys`, or ""."""
    infons = {key.lower(): value for key, value in (item.get("infons") or {}).items()}
    return str(next(filter(None, map(infons.get, keys)), ""))


def _parse_extension_infons(item: JsonObject) -> dict[str, Any]:
    return {
        key.removeprefix(_EXTENSION_PREFIX): json.loads(value)
        for key, value in (item.get("infons") or {}).items()
        if key.startswith(_EXTENSION_PREFIX)
    }


def _parse_record(record: JsonObject, default_name: str, schema: Schema | None) -> Document:
    sections = list(_iterate_sections(record))
    text = _DocumentText(sections)
    builder = DocumentBuilder(str(record.get("id") or "").strip() or default_name, text.text, schema)
    annotations = [a for section in sections for a in section.get("annotations") or () if a.get("locations")]
    annotations_by_id = {annotation.get("id"): annotation for annotation in annotations}
    trigger_ids = set()
    for relation in (relation for section in sections for relation in section.get("relations") or ()):
        nodes = [(node.get("role") or "Arg", node["refid"]) for node in relation.get("nodes") or ()]
        trigger_id = next((id for role, id in nodes if role.lower() == _TRIGGER_ROLE), None)
        if trigger_id is None:
            builder.add_relation(_get_infon(relation, "type"), nodes)
            continue
        trigger_ids.add(trigger_id)
        trigger = annotations_by_id[trigger_id]
        flags = [key for key, value in (relation.get("infons") or {}).items() if value == "true"]
        arguments = [(role, id) for role, id in nodes if role.lower() != _TRIGGER_ROLE]
        type = _get_infon(relation, "type") or _get_infon(trigger, "type")
        builder.add_event(relation.get("id"), type, text.resolve_spans(trigger), arguments, flags)
    for annotation in annotations:
        if annotation.get("id") not in trigger_ids:
            builder.add_entity(
                annotation.get("id"),
                _get_infon(annotation, "type"),
                text.resolve_spans(annotation),
                expected_text=annotation.get("text") or "",
                reference=_get_infon(annotation, *_REFERENCE_KEYS),
                is_given=_parse_extension_infons(annotation).get(GIVEN_KEY),
            )
    return apply_status(builder.build_document(), _parse_extension_infons(record))


def _parse_xml_record(element: Element, default_name: str, schema: Schema | None) -> Document:
    return _parse_record(_convert_to_json(element), default_name, schema)


def _sanitize_text(text: str) -> str:
    return _INVALID_XML_CHARACTER.sub(" ", text)


def _format_infons(values: Mapping[str, object]) -> list[Element]:
    return [
        E.infon(_sanitize_text(str(value)), key=key) for key, value in values.items() if value is not None
    ]


def _format_extension_infons(values: Mapping[str, Any]) -> list[Element]:
    return [E.infon(json.dumps(value), key=_EXTENSION_PREFIX + key) for key, value in values.items()]


def _format_record(document: Document, schema: Schema | None) -> str:
    """Write `document` as one passage, with offsets in characters."""
    passage = E.passage(E.offset("0"), E.text(_sanitize_text(document.text)))
    entity_ids = {entity.id for entity in document.entities}
    for mention in document.mentions.values():
        reference = document.get_reference(mention.id)
        infons = _format_infons({"type": mention.type, "identifier": reference and reference.value})
        if mention.id in entity_ids:
            infons += _format_extension_infons(format_given_key(document, mention))
        locations = (
            E.location(offset=str(start), length=str(end - start)) for start, end in mention.fragments
        )
        passage.append(E.annotation(*infons, *locations, E.text(_sanitize_text(mention.text)), id=mention.id))
    for event in document.events:
        score = None if event.score is None else round(event.score, 3)
        infons = _format_infons({"type": event.type, "score": score})
        infons += _format_infons(dict.fromkeys(document.flags(event.id), "true"))
        nodes = (
            E.node(refid=id, role=role) for role, id in [(_TRIGGER_ROLE, event.trigger), *event.arguments]
        )
        passage.append(E.relation(*infons, *nodes, id=event.id))
    for relation in document.get_annotations(Relation):
        nodes = (E.node(refid=id, role=role) for role, id in relation.arguments)
        passage.append(E.relation(*_format_infons({"type": relation.type}), *nodes, id=relation.id))
    status_infons = _format_extension_infons(format_status(document))
    element = E.document(E.id(_sanitize_text(document.name)), *status_infons, passage)
    return etree.tostring(element, encoding="unicode") + "\n"


XML_READER = Reader(
    scanner=scan_xml, markers=("document",), detector=_is_xml_document, parser=_parse_xml_record
)
# A BioC object may also have the keys by which PubAnnotation is detected, so this detector is tried first.
JSON_READER = Reader(
    scanner=scan_json,
    markers=("text",),
    detector=_is_bioc_json,
    priority=1,
    splitter=_split_json_documents,
    parser=_parse_record,
)
WRITER = SingleFileFormat(
    suffixes=(".xml",), format_record=_format_record, header=_XML_HEADER, footer=_XML_FOOTER
)
