"""Converts a document under review to the JSON that the editor renders."""

from eventnest.app.components.editor.sentence_cache import SentenceVersionCache
from eventnest.core.curation.operations import MAX_NOTE_LENGTH
from eventnest.core.curation.project import Project
from eventnest.core.documents.conventions import NEGATION, PARENT_ROLES, SPECULATION, THEME
from eventnest.core.documents.schema import Role, Roles, Schema
from eventnest.core.engines.inspection import find_unsupported_types
from eventnest.core.formats.file_names import build_file_stem
from eventnest.core.rendering.view import (
    View,
    build_label_settings,
    build_sentence_views,
    list_unrendered_lines,
)
from eventnest.core.review.state import Review
from eventnest.core.store.projects import ProjectSettings


def build_document_payload(
    project: Project, review: Review, sentence_cache: SentenceVersionCache, base_version: str | None
) -> View:
    """The sentences are encoded as a delta against `base_version`, the version that the tab has."""
    record, schema = review.record, project.schema
    label_settings = build_label_settings(schema, review.visible_document)
    sentences = _build_review_sentences(review, schema)
    previous_id, next_id = project.get_adjacent_documents(record.id)
    return {
        "projectId": project.id,
        "isAssigned": bool(project.scope.curator),
        "id": record.id,
        "name": record.original.name,
        "fileStem": build_file_stem(record.original.name),
        "lastActionId": record.last_action_id,
        "previousId": previous_id,
        "nextId": next_id,
        "schema": build_schema_view(schema),
        "labelSettings": label_settings,
        "guidelines": _build_guidelines(project.settings, schema),
        "maxNoteLength": MAX_NOTE_LENGTH,
        "sentenceDelta": sentence_cache.build_delta(sentences, base_version, label_settings["typeStyles"]),
        "unrenderedLines": list_unrendered_lines(review.document),
    }


def _build_guidelines(settings: ProjectSettings, schema: Schema) -> dict[str, str]:
    """Return the project's guidelines by type, with a warning on each type that its model cannot predict."""
    return settings.guidelines | {
        type: f"{settings.guidelines.get(type, '')} The model cannot predict this type.".strip()
        for type in find_unsupported_types(settings.model, schema)
    }


def _build_review_sentences(review: Review, schema: Schema) -> list[View]:
    """Return the sentence views, with the review state of each sentence, event and mention."""
    sentences = build_sentence_views(review.visible_document, review.sentences, schema)
    active_ids = review.document.by_id
    for index, sentence in enumerate(sentences):
        sentence["isFinished"] = index in review.finished
        sentence["events"] = [event for event in sentence["events"] if event["id"] in review.statuses]
        for event in sentence["events"]:
            id = event["id"]
            event |= {
                "status": review.statuses[id],
                "isUnsure": review.is_unsure(id),
                "source": review.sources.get(id),
            }
        for mention in sentence["mentions"]:
            mention["isActive"] = mention["id"] in active_ids
    return sentences


def build_schema_view(schema: Schema) -> View:
    """Return the input of schema_rules.js. It has the conventional names too, so that no script needs one."""
    return {
        "givenEntityTypes": schema.given_entity_types,
        "predictedEntityTypes": sorted(schema.predicted_entity_types),
        "rolesByEventType": {
            type: [_build_role_view(schema, role, roles) for role in roles.values()]
            for type, roles in schema.events.items()
        },
        "flagsByEventType": {type: schema.get_flags(type) for type in schema.events},
        "themeRole": THEME,
        "negationFlag": NEGATION,
        "speculationFlag": SPECULATION,
    }


def _build_role_view(schema: Schema, role: Role, event_roles: Roles) -> View:
    parent_role = PARENT_ROLES.get(role.name)
    return {
        "name": role.name,
        "targetTypes": sorted(schema.expand_aliases(role.targets)),
        "minCount": role.min_count,
        "maxCount": role.max_count,
        "parentRole": parent_role if parent_role in event_roles else None,
    }
