import shutil
from pathlib import Path

import pytest
from random_edits import ScriptedEngine
from sample_documents import build_sample_document, format_event_trees
from stored_data import RELEASE_DIRECTORY

from eventnest.core.curation.access import get_local_user, list_users, parse_user, set_role
from eventnest.core.curation.backups.backup import create_backup
from eventnest.core.curation.backups.restore import restore_backup
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.project_lexicon import ProjectLexicon
from eventnest.core.curation.suggestion_generation import generate_suggestions
from eventnest.core.curation.teams import assignment
from eventnest.core.errors import (
    ConflictError,
    OutputExistsError,
    StoreError,
)
from eventnest.core.grounding.lexicon import LexiconEntry
from eventnest.core.store.database import Database
from eventnest.core.store.revisions import build_migration_config

EMAIL = "a@example.org"
RELEASED_DATABASES = sorted(RELEASE_DIRECTORY.parent.glob("*.db"))


def populate_project(project):
    """Add rows to every table. `RELEASED_DATABASES` are backups of the result."""
    first_id, second_id = import_documents(
        project, [build_sample_document("one"), build_sample_document("two").strip_events()]
    ).new
    list(generate_suggestions(project, [second_id], ScriptedEngine))
    project.configure(model="graph", guidelines={"Binding": "direct only"})
    project.apply(first_id, "reject", id="E3")
    project.apply(first_id, "finish")
    project.undo(first_id)
    set_role(project.database, get_local_user(), EMAIL, is_lead=False)
    assignment.assign_documents(project, [first_id], [EMAIL])
    curator_project = Project(project.database, project.id, parse_user(EMAIL), True)
    curator_project.apply(curator_project.get_initial_document(), "set_flag", id="E1", flag="Negation")
    ProjectLexicon(project).load_entries([LexiconEntry("il4", "HGNC:6014", "IL4", 0)])
    Catalog(project).update_index()
    return project


def describe_project(project, with_authorship=False):
    views = [project, assignment.open_curator_view(project, EMAIL)]
    reviews = [view.review(document_id) for view in views for document_id in view.list_documents()]
    return (
        [
            (review.document, review.statuses, review.stale_sentences, len(review.undo_stacks.undone))
            for review in reviews
        ],
        [
            [
                (action.label, with_authorship and (action.timestamp, action.curator))
                for action in review.record.log
            ]
            for review in reviews
        ],
        [hit[1:] for hit in Catalog(project).get_queue(99)[1]],
        ProjectLexicon(project).suggest_references("IL-4"),
        project.settings[2:6],
        list_users(project.database),
    )


def test_a_project_round_trips_between_database_backends(project, tmp_path):
    create_backup(populate_project(Project.create(project.database, "Earlier")), tmp_path / "earlier")
    populate_project(project)
    with project.database.begin_write():  # a backup does not wait for a writer
        create_backup(project, tmp_path / "first", with_people=True)
    sqlite_project = restore_backup(tmp_path / "first", Database(tmp_path / "other.db"), with_people=True)
    create_backup(sqlite_project, tmp_path / "second")
    with pytest.raises(ConflictError, match="already a project called Test"):
        restore_backup(tmp_path / "second", project.database)
    restored = restore_backup(tmp_path / "second", project.database, "Again")
    assert (
        describe_project(project, with_authorship=True)
        == describe_project(sqlite_project, with_authorship=True)
        == describe_project(restored, with_authorship=True)
    )
    assert not list(tmp_path.glob(".*"))

    restored.redo(min(restored.list_documents()))
    (new_id,) = import_documents(restored, [build_sample_document("three").strip_events()]).new
    list(generate_suggestions(restored, [new_id], ScriptedEngine))
    assert (
        restored.review(min(restored.list_documents())).is_finished
        and not restored.review(new_id).stale_sentences
    )
    assert describe_project(project) == describe_project(sqlite_project)
    assert Project.create(project.database, "Next").id > restored.id


def test_a_text_file_is_neither_restored_nor_overwritten(project, tmp_path):
    (tmp_path / "text").write_text("not a database at all, just some text")
    with pytest.raises(StoreError, match=r"text cannot be used.*not a database"):
        restore_backup(tmp_path / "text", project.database)
    with pytest.raises(OutputExistsError, match="already exists"):
        create_backup(project, tmp_path / "text")


def test_each_revision_has_a_released_database():
    versions_directory = Path(build_migration_config().get_main_option("script_location")) / "versions"
    assert [path.stem for path in RELEASED_DATABASES] == sorted(
        path.name[:4] for path in versions_directory.glob("*.py")
    )


@pytest.mark.parametrize("path", RELEASED_DATABASES, ids=lambda path: path.stem)
def test_a_released_database_opens_with_all_its_data(project, path, tmp_path):
    opened = Project.open(Database(shutil.copy(path, tmp_path)))
    restored = restore_backup(path, project.database, "Restored", with_people=True)
    assert (
        describe_project(opened) == describe_project(restored) == describe_project(populate_project(project))
    )
    assert len(format_event_trees(opened.review(min(opened.list_documents())).document)) == 2
