"""An import rejects events that the project's schema does not allow, and never marks predictions as gold."""

import pytest
from sample_documents import build_document, build_sample_document, write_files
from stored_data import run_command

import eventnest
from eventnest.core.curation import importing
from eventnest.core.formats import schema_conf
from eventnest.core.formats.corpus import Corpus

EVENT_LINES = {
    "Glow": ["T2 Glow glows", "E1 Glow:T2 Source:T1"],
    "Instrument": ["T2 Binding glows", "E1 Binding:T2 Instrument:T1"],
    "Dye": ["T2 Binding glows", "T3 Dye Fura", "E1 Binding:T2 Theme:T3"],
    "In_vitro": ["T2 Binding glows", "E1 Binding:T2 Theme:T1", "M1 In_vitro E1"],
}


@pytest.fixture
def run_import(project, tmp_path):
    def run_with_options(*options):
        return run_command(
            "import", tmp_path / "input", "--db", project.database.path, "--no-model", *options
        )

    return run_with_options


def write_input(tmp_path, label):
    document = build_document("GFP glows like Fura.", "T1 Protein GFP", *EVENT_LINES[label], name="other")
    eventnest.write([build_sample_document("genia"), document], tmp_path / "input")


@pytest.mark.parametrize("label", EVENT_LINES)
def test_unknown_labels_are_rejected_until_the_schema_has_them(project, tmp_path, run_import, label):
    write_input(tmp_path, label)
    expected_settings = project.settings
    for options in ([], ["--schema", "ge11"], ["--schema", "genia", "--project", "New"]):
        result = run_import(*options)
        assert result.exit_code == 1 and label in result.stderr and "--schema" in result.stderr
        assert (project.list_documents(), project.settings) == ({}, expected_settings)
        assert list(project.list_projects(project.database)) == ["Test"]
    assert run_import("--schema", "infer").exit_code == 0
    assert len(project.list_documents()) == 2 and label in project.settings.schema


@pytest.mark.parametrize("has_schema_file", [False, True])
def test_a_new_project_gets_a_schema_that_allows_the_input(project, tmp_path, run_import, has_schema_file):
    write_input(tmp_path, "In_vitro")
    if has_schema_file:
        write_files(
            tmp_path / "input",
            {schema_conf.FILE_NAME: schema_conf.format_schema(schema_conf.load_built_in_schema("ge11"))},
        )
    assert run_import("--project", "New").exit_code == 0
    assert "In_vitro" in project.open(project.database, "New").schema.attributes


def test_an_upload_reports_the_invalid_document_and_imports_the_others(project, tmp_path):
    write_input(tmp_path, "Glow")
    (error,) = importing.import_corpus(project, Corpus([tmp_path / "input"])).errors
    assert str(error).startswith("other: ") and "no event type Glow" in str(error)
    assert list(project.list_documents().values()) == ["genia"]


def test_entity_types_outside_the_schema_are_kept(project, tmp_path, run_import):
    write_files(tmp_path / "input", {"a.txt": "IL-4 in asthma", "a.a1": "T1\tDisease 8 14\tasthma\n"})
    assert run_import().exit_code == 0
    assert [entity.type for entity in project.review(1).document.entities] == ["Disease"]


def test_predictions_are_not_imported_as_reviewed(project, tmp_path, run_import):
    eventnest.write(build_sample_document().mark_predicted(), tmp_path / "input")
    assert "1 document with model predictions" in run_import("--reviewed").stdout
    assert not project.review(1).finished
