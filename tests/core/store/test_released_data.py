"""The databases, backups, models and exports of release b1474b3 open without loss."""

import json
import shutil
from contextlib import closing
from zipfile import ZipFile

import pytest
from sample_documents import DATA, format_event_trees
from stored_data import RELEASE_DIRECTORY, install_release, read_tree, run_command

import eventnest
from eventnest.core.curation.access import list_users
from eventnest.core.curation.backups.restore import restore_backup
from eventnest.core.curation.exports.exporting import export_project
from eventnest.core.curation.project import Project
from eventnest.core.curation.project_lexicon import ProjectLexicon
from eventnest.core.curation.teams import assignment
from eventnest.core.formats import manifest, schema_conf
from eventnest.core.store.database import Database
from eventnest.train.retraining.round_directory import RoundState
from eventnest.train.retraining.rounds import RoundManager

PROJECT_NAMES = {"samples": "Samples", "own-texts": "Own texts", "retrained": "Retrained"}
CURATORS = ("curator-a@example.org", "curator-b@example.org")
ROLES = {"lead@example.org": True, **dict.fromkeys(CURATORS, False)}
SHARED_DIRECTORY = DATA / "release-b1474b3"


def read_export(path):
    """Return the annotation files, schema, finished ranges and disputes of an export, draft or not."""
    if path.suffix == ".zip":
        with ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
    else:
        files = read_tree(path)
    # The order of the lines of a merged version is unspecified.
    annotations = {
        name.replace(".draft.", "."): sorted(content.splitlines()) if name.endswith(".a2") else content
        for name, content in files.items()
        if name.endswith((".txt", ".a1", ".a2"))
    }
    finished_ranges = {document.name: document.finished for document in eventnest.read(path)}
    disputed = json.loads(files[manifest.FILE_NAME]).get("disputed") or {}
    return (
        annotations,
        schema_conf.parse_schema(files[schema_conf.FILE_NAME].decode()),
        finished_ranges,
        disputed,
    )


def assert_exports_match(project, expected_directory, output_directory):
    for kind in ("gold", "draft"):
        (expected_path,) = expected_directory.glob(f"{kind}*")
        export_project(project, output_directory / kind, "standoff", kind == "draft")
        assert read_export(output_directory / kind) == read_export(expected_path)


def describe_versions(project):
    description = {}
    for curator in ("", *CURATORS):
        view = assignment.open_curator_view(project, curator) if curator else project
        for document_id, name in view.list_documents().items():
            review = view.review(document_id)
            description[f"{name} {curator}".strip()] = {
                "statuses": dict(review.statuses),
                "finished": sorted(review.finished),
                "redo_count": len(review.undo_stacks.undone),
                "log": [
                    f"{action.timestamp.isoformat()} {action.curator} {action.label}"
                    for action in review.record.log
                ],
            }
    return description


def assert_project_matches_release(project, stem, output_directory):
    expected_directory = RELEASE_DIRECTORY / "expected" / stem
    assert_exports_match(project, expected_directory, output_directory / stem)
    assert describe_versions(project) == json.loads((expected_directory / "versions.json").read_bytes())
    expected_guidelines = {
        "samples": {"Binding": "Direct binding only."},
        "own-texts": {"Inhibition": "抑制: e.g. of NF-κB"},
    }
    assert project.settings.guidelines == expected_guidelines.get(stem, {})
    references = [entry.reference for entry in ProjectLexicon(project).suggest_references("BSF-1")]
    assert references == (["HGNC:6014"] if stem == "samples" else [])


def test_the_database_opens_without_loss_and_can_be_edited(tmp_path):
    with closing(Database(install_release(tmp_path / "release"))) as database:
        assert list_users(database) == ROLES
        for stem, name in PROJECT_NAMES.items():
            assert_project_matches_release(Project.open(database, name), stem, tmp_path)
        project = Project.open(database, "Samples")
        document_id = list(project.list_documents())[1]
        event_id = project.review(document_id).document.events[-1].id
        project.redo(document_id)
        assert project.review(document_id).statuses[event_id] == "rejected"
        project.undo(document_id)
        project.apply(document_id, "finish", sentence=2)
        assert project.review(document_id).finished == {0, 1, 2}


def test_each_backup_restores_without_loss_and_is_not_modified(project, tmp_path):
    directory = install_release(tmp_path / "release").parent
    expected_files = read_tree(directory)
    for stem, name in PROJECT_NAMES.items():
        restored = restore_backup(directory / f"{stem}.backup.db", project.database)
        assert restored.settings.name == name
        assert_project_matches_release(restored, stem, tmp_path)
    assert read_tree(directory) == expected_files


def test_the_models_and_the_round_work(tmp_path):
    def predict_events():
        model = eventnest.load(project.settings.model, tagger=project.settings.tagger)
        return model.name, format_event_trees(model("Cells phosphorylate JAK1."))

    expected_events = ["Phosphorylation@6(Theme=JAK1@20)"]
    with closing(Database(install_release(tmp_path / "release"))) as database:
        project = Project.open(database, "Retrained")
        rounds = RoundManager(project)
        (retraining_round,) = rounds.list_rounds()
        result = retraining_round.result
        assert retraining_round.state is RoundState.DONE
        assert (
            result.training_count + result.held_out_count
            == len(eventnest.read(retraining_round.snapshot_path))
            == 12
        )
        assert result.scores["events"][1].total.gold == result.held_out_count > 0
        assert predict_events() == ("ensemble-1", expected_events)
        rounds.revert_promotion(retraining_round)
        assert predict_events() == ("pair", expected_events)
        rounds.promote_round(retraining_round)
        assert project.settings.model == result.model
        assert rounds.begin_round().number == 2


def test_an_export_of_the_release_is_replaced_without_a_flag(tmp_path):
    database_path, expected_path = install_release(tmp_path / "release"), "expected/samples/gold.zip"
    shutil.unpack_archive(RELEASE_DIRECTORY / expected_path, tmp_path / "gold")
    result = run_command("export", "--db", database_path, "--project", "Samples", "-o", tmp_path / "gold")
    assert result.exit_code == 0, result.output
    assert read_export(tmp_path / "gold") == read_export(RELEASE_DIRECTORY / expected_path)


@pytest.mark.skipif(not SHARED_DIRECTORY.exists(), reason=f"{SHARED_DIRECTORY} is absent")
@pytest.mark.parametrize("stem", ["samples", "own-texts"])
def test_the_external_copy_of_user_data_opens_without_loss(project, tmp_path, stem):
    expected_directory = SHARED_DIRECTORY / "expected" / stem
    database_path = shutil.copyfile(SHARED_DIRECTORY / "eventnest.db", tmp_path / "eventnest.db")
    backup_path = shutil.copyfile(SHARED_DIRECTORY / f"{stem}.backup.db", tmp_path / "backup.db")
    with closing(Database(database_path)) as database:
        opened = Project.open(database, PROJECT_NAMES[stem])
        restored = restore_backup(backup_path, project.database, with_people=True)
        assert_exports_match(opened, expected_directory, tmp_path / "opened")
        assert_exports_match(restored, expected_directory, tmp_path / "restored")
        assert describe_versions(opened) == describe_versions(restored)
        assert list_users(database) == list_users(project.database) == ROLES
