"""Tests the validation and dispatch of the editor's requests."""

import re

import pytest
from sample_documents import ROOT, build_sample_document

from eventnest.app.components.editor.handlers import HANDLERS, ActionContext, handle_action
from eventnest.core.curation.importing import import_documents
from eventnest.core.errors import ValidationError


@pytest.fixture
def context(project):
    (document_id,) = import_documents(project, [build_sample_document()]).new
    return ActionContext(project, document_id, project.origin)


def test_json_lists_are_converted_to_the_parameter_types(context):
    parameters = {"id": "E3", "role": "Site", "target": ["Entity", [82, 86]], "beside": "Theme2:T4"}
    assert handle_action(context, "set_argument", parameters)["focusId"] == "E3"
    document = context.project.review(context.document_id).document
    assert document[document["E3"].arguments[-1].target].text == "tail"


def test_history_lists_the_newest_action_first(context):
    handle_action(context, "reject", {"id": "E3"})
    handle_action(context, "undo", {})
    history = handle_action(context, "get_history", {})["history"]
    assert [entry["label"].split()[0] for entry in history] == ["Undid:", "Rejected"]


@pytest.mark.parametrize(
    ("operation", "parameters", "expected_message"),
    [
        ("approve", {}, "there is no operation 'approve'; use one of accept"),
        ("accept", {}, "id: Field required"),
        ("accept", {"id": 1}, "id: Input should be a valid string"),
        ("accept", {"id": "E1", "force": True}, "force: Extra inputs are not permitted"),
        ("add_entity", {"type": "Protein", "span": [0]}, "span.1: "),
        ("reject_all", {"events": [["first", "E1"]]}, "events.0.0: Input should be a valid integer"),
    ],
)
def test_an_invalid_request_names_the_field_and_changes_nothing(
    context, operation, parameters, expected_message
):
    with pytest.raises(ValidationError, match=re.escape(expected_message)):
        handle_action(context, operation, parameters)
    assert not context.project.review(context.document_id).record.log


def test_every_operation_that_the_scripts_send_has_a_handler():
    source = (ROOT / "app/components/bundles/editor.js").read_text(encoding="utf-8")
    operations = set(
        re.findall(r'(?:sendOperation\(|sendQuery\(|buildAddChoice\(|operation: )"(\w+)"', source)
    )
    assert operations - {"open_document"} == HANDLERS.keys()  # transport.py handles navigation itself
