"""Runs the cases of schema_rules.test.js against the server's rules."""

import json
from pathlib import Path

import pytest
from sample_documents import build_document

from eventnest.app.components.editor.payload import build_schema_view
from eventnest.core.curation.importing import import_documents
from eventnest.core.errors import ValidationError
from eventnest.core.formats.schema_conf import parse_schema

CASES = json.loads(Path(__file__).with_name("schema_rule_cases.json").read_text(encoding="utf-8"))
SCHEMA = parse_schema("\n".join(CASES["schemaConf"]))


def parametrize_cases(rule):
    return pytest.mark.parametrize("case", CASES[rule], ids=lambda case: case["name"])


def build_case_document(case):
    """Return a document whose event E1 has the type and arguments of `case`."""
    words, lines, arguments = ["protein", "trigger"], ["T1 Protein protein", f"T2 {case['type']} trigger"], []
    for number, (role, target_type) in enumerate(case["arguments"], 3):
        words.append(f"word{number}")
        lines.append(f"T{number} {target_type} word{number}")
        if target_type in SCHEMA.events:
            lines.append(f"E{number} {target_type}:T{number} Theme:T1")
        arguments.append(f"{role}:{'E' if target_type in SCHEMA.events else 'T'}{number}")
    return build_document(" ".join(words), *lines, " ".join([f"E1 {case['type']}:T2", *arguments]))


def test_the_schema_view_of_the_javascript_tests_is_the_one_that_the_server_sends():
    schema_view = json.loads(json.dumps(build_schema_view(SCHEMA)))
    assert schema_view == CASES["schemaView"]


@parametrize_cases("missingRoles")
def test_missing_roles(case):
    assert SCHEMA.find_missing_roles(build_case_document(case)["E1"]) == case["expected"]


@parametrize_cases("availableRoles")
def test_available_roles(case):
    document = build_case_document(case)
    argument_types = document.get_argument_types(document["E1"])
    available_roles = [
        role
        for role in SCHEMA.events[case["type"]]
        if not SCHEMA.find_violations(case["type"], [*argument_types, (role, case["targetType"])])
    ]
    assert available_roles == case["expected"]


@parametrize_cases("droppedRoles")
def test_type_change(case, project):
    project.configure(schema=SCHEMA)
    (document_id,) = import_documents(project, [build_case_document(case)]).new
    if case["expected"] is None:
        with pytest.raises(ValidationError):
            project.apply(document_id, "set_type", id="E1", type=case["newType"])
        return
    project.apply(document_id, "set_type", id="E1", type=case["newType"])
    kept_roles = {argument.role for argument in project.review(document_id).document["E1"].arguments}
    assert [role for role, _ in case["arguments"] if role not in kept_roles] == case["expected"]
