"""PubAnnotation JSON. An event is a denotation on its trigger, with relations such as `themeOf`."""

import json
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import Any

from eventnest.core.documents.document import Argument, Document, Event, Mention, Relation, Span
from eventnest.core.documents.numbering import number_arguments
from eventnest.core.documents.schema import Schema
from eventnest.core.formats.interfaces import PerDocumentFormat, Reader
from eventnest.core.formats.records.builder import DocumentBuilder, format_pubmed_name
from eventnest.core.formats.records.entity_types import GIVEN_KEY, format_given_key
from eventnest.core.formats.records.json_stream import JsonObject, scan_json
from eventnest.core.formats.records.status import apply_status, format_status
from eventnest.core.formats.schema_conf import load_built_in_schema

_DISTINCTIVE_KEYS = ("denotations", "tracks", "sourcedb", "sourceid")
# Marks a denotation as an event if it has no arguments and the default schema lacks its type.
_EVENT_KEY = "event"
# The first is the one that is written.
_REFERENCE_PREDICATES = ("db_id", "cui", "identifier", "tao:has_database_id")
# A discontinuous mention is a chain of denotations, of which all but the last have the fragment type.
_CHAIN_PREDICATE, _FRAGMENT_TYPE = "_lexicallyChainedTo", "_FRAGMENT"
_ROLE_SUFFIX = "Of"

# Subject, predicate and object.
type _Triple = tuple[str, str, Any]


def _format_predicate(role: str) -> str:
    return f"{role[0].lower()}{role[1:]}{_ROLE_SUFFIX}"


def _list_roles(schema: Schema) -> list[str]:
    return list(dict.fromkeys(role for roles in schema.events.values() for role in roles))


def _build_roles_by_predicate(schema: Schema) -> dict[str, str]:
    roles_by_predicate: dict[str, str] = {}
    for source in (load_built_in_schema(), schema):
        roles = _list_roles(source)
        roles_by_predicate |= {
            _format_predicate(alias): role for role in roles for alias in source.aliases.get(role, ())
        }
        roles_by_predicate |= {_format_predicate(role): role for role in roles}
    return roles_by_predicate


def _is_record(value: JsonObject) -> bool:
    return "text" in value and any(key in value for key in _DISTINCTIVE_KEYS)


def _get_document_name(record: JsonObject, default_name: str) -> str:
    id, source = str(record.get("sourceid") or ""), record.get("sourcedb")
    name = format_pubmed_name(id) if source == "PubMed" else f"PMC-{id}" if source == "PMC" else id
    division_suffix = "" if record.get("divid") is None else f"-{record['divid']}"
    return name + division_suffix if id else default_name


def _parse_record(record: JsonObject, default_name: str, schema: Schema | None) -> Document:
    builder = DocumentBuilder(_get_document_name(record, default_name), record["text"], schema)
    for track_index, track in enumerate([record, *(record.get("tracks") or ())]):
        _add_track(builder, track, track_index)
    return apply_status(builder.build_document(), record)


def _collect_spans(
    id: Hashable, denotations: Mapping[Hashable, JsonObject], previous_fragments: Mapping[Hashable, Hashable]
) -> list[Span]:
    """Return the spans of the denotation `id` and of the fragments that are chained to it."""
    chain = [id]
    while chain[-1] in previous_fragments and previous_fragments[chain[-1]] not in chain:
        chain.append(previous_fragments[chain[-1]])
    values = (denotations[fragment_id]["span"] for fragment_id in chain)
    spans = (span for value in values for span in (value if isinstance(value, list) else [value]))
    return sorted(Span(int(span["begin"]), int(span["end"])) for span in spans)


def _add_track(builder: DocumentBuilder, track: JsonObject, track_index: int) -> None:
    """IDs are unique only within a track, so each key of `builder` includes `track_index`."""
    denotations = {item.get("id", index): item for index, item in enumerate(track.get("denotations") or ())}
    flags, arguments, references, previous_fragments = defaultdict(list), defaultdict(list), {}, {}
    roles_by_predicate = _build_roles_by_predicate(builder.schema)
    event_types = load_built_in_schema().events | builder.schema.events
    for modification in track.get("modifications") or ():
        flags[modification["obj"]].append(modification["pred"])
    for attribute in track.get("attributes") or ():
        if attribute["obj"] is True:
            flags[attribute["subj"]].append(attribute["pred"])
        elif attribute["pred"] in _REFERENCE_PREDICATES:
            references[attribute["subj"]] = str(attribute["obj"])
    for relation in track.get("relations") or ():
        subject, predicate, target = relation["subj"], relation["pred"], relation["obj"]
        if predicate == _CHAIN_PREDICATE:
            previous_fragments[subject] = target
        elif predicate in roles_by_predicate or (
            predicate.endswith(_ROLE_SUFFIX) and str(target).startswith("E")
        ):
            role = roles_by_predicate.get(predicate, predicate.removesuffix(_ROLE_SUFFIX))
            arguments[target].append(Argument(role, subject))
        else:
            builder.add_relation(
                predicate, [("Arg1", (track_index, subject)), ("Arg2", (track_index, target))]
            )
    for id, denotation in denotations.items():
        key, type, is_given = (track_index, id), str(denotation["obj"]), denotation.get(GIVEN_KEY)
        has_event_type = type in event_types and type not in builder.schema.entities and is_given is None
        if id in arguments or has_event_type or denotation.get(_EVENT_KEY) is True:
            numbered_arguments = number_arguments(arguments[id], event_types.get(type, {}))
            keyed_arguments = [(role, (track_index, target)) for role, target in numbered_arguments]
            spans = _collect_spans(id, denotations, previous_fragments)
            builder.add_event(key, type, spans, keyed_arguments, flags[id])
        elif type != _FRAGMENT_TYPE:
            # Older files append the database ID to the type, as in Gene:3558.
            type, _, reference = type.partition(":") if "://" not in type else (type, "", "")
            spans = _collect_spans(id, denotations, previous_fragments)
            builder.add_entity(key, type, spans, reference=references.get(id, reference), is_given=is_given)


def _format_triples(id_prefix: str, triples: list[_Triple]) -> list[dict[str, Any]]:
    return [
        {"id": f"{id_prefix}{index}", "subj": subject, "pred": predicate, "obj": value}
        for index, (subject, predicate, value) in enumerate(triples, 1)
    ]


def _format_files(document: Document, schema: Schema | None) -> dict[str, str]:
    """The output depends on the default schema and not on `schema`, so that it reads back without one."""
    default_schema = load_built_in_schema()
    denotations: list[dict[str, Any]] = []
    relations: list[_Triple] = []
    attributes: list[_Triple] = []
    for annotation in (*document.entities, *document.events):
        fragments = document.anchor(annotation.id).fragments
        ids = [*(f"{annotation.id}-{index}" for index in range(len(fragments) - 1)), annotation.id]
        for id, (start, end) in zip(ids, fragments, strict=True):
            type = annotation.type if id == annotation.id else _FRAGMENT_TYPE
            denotations.append({"id": id, "span": {"begin": start, "end": end}, "obj": type})
        if isinstance(annotation, Mention):
            denotations[-1] |= format_given_key(document, annotation)
        elif (
            isinstance(annotation, Event)
            and not annotation.arguments
            and annotation.type not in default_schema.events
        ):
            denotations[-1][_EVENT_KEY] = True
        relations += [(later_id, _CHAIN_PREDICATE, earlier_id) for earlier_id, later_id in pairwise(ids)]
        attributes += [(annotation.id, flag, True) for flag in document.flags(annotation.id)]
        if reference := document.get_reference(annotation.id):
            attributes.append((annotation.id, _REFERENCE_PREDICATES[0], reference.value))
    predicates = {role: _format_predicate(role) for role in _list_roles(default_schema)}
    for event in document.events:
        for argument in sorted(event.arguments, key=lambda argument: argument.number):
            predicate = predicates.get(argument.base_role, argument.base_role + _ROLE_SUFFIX)
            relations.append((argument.target, predicate, event.id))
    for relation in document.get_annotations(Relation):
        relations += [(relation.references[0], relation.type, id) for id in relation.references[1:]]
    pmid = document.name.removeprefix(format_pubmed_name(""))
    is_from_pubmed = pmid != document.name and pmid.isdecimal()
    record = {
        "sourcedb": "PubMed" if is_from_pubmed else "eventnest",
        "sourceid": pmid if is_from_pubmed else document.name,
        "text": document.text,
        "denotations": denotations,
        "relations": _format_triples("R", relations),
        "attributes": _format_triples("A", attributes),
        **format_status(document),
    }
    return {".json": json.dumps(record, ensure_ascii=False, indent=1) + "\n"}


READER = Reader(scanner=scan_json, markers=("text",), detector=_is_record, parser=_parse_record)
WRITER = PerDocumentFormat(suffixes=(".json",), format_files=_format_files)
