"""The server side of action_transport.js: applies the editor's actions in order, and replies to each.

Every page mounts the transport, so actions are still delivered after the curator leaves the editor.
"""

import logging
from typing import Any

import streamlit as st

from eventnest.app.components import read_bundle
from eventnest.app.components.editor.handlers import ActionContext, handle_action
from eventnest.app.components.editor.messages import ActionMessage, Reply, RequestMessage, parse_message
from eventnest.app.components.editor.payload import build_document_payload
from eventnest.app.components.editor.sentence_cache import SentenceVersionCache
from eventnest.app.state import authentication, session, workspace
from eventnest.core.curation.access import NotAdmittedError
from eventnest.core.errors import EventnestError, NotFoundError, PermissionDeniedError, StoreError
from eventnest.core.rendering.view import View

_COMPONENT_KEY = "transport"
_logger = logging.getLogger(__name__)

_transport_component = st.components.v2.component("transport", js=read_bundle("transport"))
_rerun_trigger = st.components.v2.component("rerun_trigger", js=read_bundle("rerun"))


def run_transport(document_id: int | None = None) -> None:
    """Mount the transport. With `document_id`, each response also carries that document for the editor."""
    _rerun_trigger(key="rerun-trigger", on_timestamp_change=lambda: None, height=0)
    _handle_request(document_id)


@st.fragment
@authentication.guard_request
def _handle_request(document_id: int | None) -> None:
    # The browser derives its sessionStorage key from this ID, so the format must not change.
    queue_id = f"{workspace.get_database().key} {authentication.get_current_user().name}"
    request = _read_request(queue_id)
    replies, store_error = _apply_actions(request.actions)
    visitor_token = workspace.get_visitor_token()
    response: dict[str, Any] = {
        "queueId": queue_id,
        "requestId": request.request_id,
        "cookie": visitor_token and f"{workspace.VISITOR_COOKIE}={visitor_token}; path=/; SameSite=Lax",
        "replies": replies,
        "storeError": store_error,
        "document": None,
    }
    try:
        if document_id is not None:
            response["document"] = _load_document(document_id, request.base_version)
    except StoreError as error:
        response["storeError"] = str(error)
    except NotFoundError, PermissionDeniedError:
        st.rerun()  # the document was deleted or unassigned, and a full run selects another
    except EventnestError as error:
        response["loadError"] = f"This document cannot be shown: {error}."
    _transport_component(key=_COMPONENT_KEY, data=response, on_request_change=lambda: None, height=0)


def _read_request(queue_id: str) -> RequestMessage:
    """Return the tab's latest request, or an empty one if it was for another session, database or user.

    After a reconnection Streamlit repeats the last request, whose actions may be acknowledged already.
    The tab resends the unacknowledged ones.
    """
    component_state = st.session_state.get(_COMPONENT_KEY) or {}
    request = parse_message(RequestMessage, component_state.get("request") or {})
    inherited_request_id = st.session_state.setdefault("inherited_request_id", request.request_id)
    is_current = request.request_id != inherited_request_id and request.queue_id == queue_id
    return request if is_current else RequestMessage()


def _load_document(document_id: int, base_version: str | None) -> View:
    project = session.get_current_project()
    review = project.review(document_id)
    suggestion_status = workspace.get_suggestion_worker().request(project, review)
    sentence_cache = st.session_state.setdefault("sentence_cache", SentenceVersionCache())
    return build_document_payload(project, review, sentence_cache, base_version) | {
        "isSuggesting": suggestion_status.is_suggesting,
        "suggestionError": suggestion_status.error_message,
        "initialEventId": st.query_params.get("event"),
    }


def _apply_actions(actions: list[dict[str, Any]]) -> tuple[dict[str, Reply], str | None]:
    """Return the replies by action ID, and the message of the `StoreError` that stopped the rest, if any.

    The tab removes an action that has a reply, and resends any other. The replies are kept in the session,
    so that a resent action gets its first reply again.
    """
    previous_replies = st.session_state.get("action_replies", {})
    actions_by_id = {str(action.get("id")): action for action in actions}
    replies = {id: previous_replies[id] for id in actions_by_id if id in previous_replies}
    st.session_state["action_replies"] = replies
    for id, fields in actions_by_id.items():
        if id in replies:
            continue
        try:
            action = parse_message(ActionMessage, fields)
            if action.operation == "open_document":
                replies[id] = {}  # `open_document` switches the page and does not return
                session.open_document(parse_message(int, action.parameters.get("id")))
            replies[id] = _apply_action(action)
        except NotAdmittedError:
            raise  # the tab resends the action after the next sign-in
        except StoreError as error:
            return replies, str(error)
        except EventnestError as error:
            replies[id] = {"error": f"Not done: {error}."}
        except Exception as error:
            # Without a reply, the action would be resent forever and block the queue.
            _logger.exception("The operation %s failed", fields.get("operation"))
            replies[id] = {"error": f"Not done, because of an internal error in eventnest: {error!r}"}
    return replies, None


def _apply_action(action: ActionMessage) -> Reply:
    project = session.open_project(action.project_id, action.is_assigned)
    origin = project.origin._replace(
        client=action.client_id,
        sequence_number=action.sequence_number,
        last_seen_action_id=action.last_seen_action_id,
    )
    return handle_action(
        ActionContext(project, action.document_id, origin), action.operation, action.parameters
    )
