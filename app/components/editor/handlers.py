"""The table of operations that the editor can request, with a handler for each.

Every operation in `OPERATIONS` has an entry. Any other handler is a function with `@_register_handler`: its
name is the operation, its annotated parameters define the valid requests, and it returns the reply.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, NotRequired, TypedDict

import pydantic

from eventnest.app.components.editor.messages import Reply, parse_message
from eventnest.core.curation.bulk_edits import BulkEditor
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.operations import OPERATIONS
from eventnest.core.curation.project import ActionResult, Project
from eventnest.core.curation.project_lexicon import ProjectLexicon
from eventnest.core.errors import ValidationError
from eventnest.core.review.log import ActionOrigin

_MAX_HISTORY_ROWS = 1000
_MAX_EVIDENCE_LENGTH = 300


class ActionContext(NamedTuple):
    project: Project
    document_id: int
    origin: ActionOrigin


class Handler(NamedTuple):
    """`function` takes an `ActionContext`, and the keys of the TypedDict `parameters_type` as keywords."""

    function: Callable[..., Reply]
    parameters_type: type[Any]


def handle_action(context: ActionContext, operation: str, parameters: Mapping[str, object]) -> Reply:
    """Run the handler of `operation`. An unknown one, or invalid `parameters`, raise `ValidationError`."""
    if operation not in HANDLERS:
        raise ValidationError(f"there is no operation {operation!r}; use one of {', '.join(HANDLERS)}")
    function, parameters_type = HANDLERS[operation]
    return function(context, **parse_message(parameters_type, parameters))


def _build_parameters_type(function: Callable[..., object]) -> type[Any]:
    """Return a TypedDict of the parameters of `function` after the first. It forbids other keys."""
    _, *parameters = inspect.signature(function).parameters.values()
    fields = {
        parameter.name: parameter.annotation
        if parameter.default is parameter.empty
        else NotRequired[parameter.annotation]
        for parameter in parameters
    }
    return pydantic.with_config(extra="forbid")(TypedDict("Parameters", fields))  # type: ignore[operator, no-any-return]


def _build_result_reply(result: ActionResult) -> Reply:
    return {"label": result.label, "focusId": result.focus}


def _apply_operation(operation: str, context: ActionContext, /, **parameters: object) -> Reply:
    return _build_result_reply(
        context.project.apply(context.document_id, operation, context.origin, **parameters)
    )


HANDLERS = {
    name: Handler(partial(_apply_operation, name), _build_parameters_type(operation))
    for name, operation in OPERATIONS.items()
}


def _register_handler[F: Callable[..., Reply]](function: F) -> F:
    HANDLERS[function.__name__] = Handler(function, _build_parameters_type(function))
    return function


@_register_handler
def undo(context: ActionContext) -> Reply:
    return _build_result_reply(context.project.undo(context.document_id, context.origin))


@_register_handler
def redo(context: ActionContext) -> Reply:
    return _build_result_reply(context.project.redo(context.document_id, context.origin))


@_register_handler
def reject_all(context: ActionContext, events: list[tuple[int, str]]) -> Reply:
    """`events` are (document ID, event ID) pairs."""
    return _build_result_reply(
        BulkEditor(context.project).reject_all(events, context.origin, context.document_id)
    )


@_register_handler
def set_reference_everywhere(context: ActionContext, id: str, reference: str) -> Reply:
    return _build_result_reply(
        BulkEditor(context.project).set_reference_everywhere(
            context.document_id, id, reference, context.origin
        )
    )


@_register_handler
def get_history(context: ActionContext) -> Reply:
    """Reply with the latest actions on the document, newest first."""
    log = context.project.review(context.document_id).record.log
    return {
        "history": [
            {"timestamp": action.timestamp.isoformat(), "curator": action.curator, "label": action.label}
            for action in reversed(log[-_MAX_HISTORY_ROWS:])
        ]
    }


@_register_handler
def suggest_references(context: ActionContext, name: str) -> Reply:
    entries = ProjectLexicon(context.project).suggest_references(name)
    return {"candidates": [{"reference": entry.reference, "label": entry.label} for entry in entries]}


@_register_handler
def find_similar_events(context: ActionContext, id: str) -> Reply:
    return {
        "hits": [
            {
                "documentId": hit.document_id,
                "documentName": hit.document_name,
                "eventId": hit.row.event_id,
                "description": hit.row.description,
                "evidence": hit.evidence[:_MAX_EVIDENCE_LENGTH],
            }
            for hit in Catalog(context.project).find_similar_events(context.document_id, id)
        ]
    }
