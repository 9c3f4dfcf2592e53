import json
import random
from contextlib import suppress
from types import SimpleNamespace

import pytest
from random_edits import ScriptedEngine, apply_random_action
from sample_documents import build_sample_document, find_span, format_event_trees, round_trip_standoff
from team_members import CURATOR_A, CURATOR_B, LEAD, VersionEditor, add_team_members, open_project_as

import eventnest
from eventnest.core.curation.access import (
    VISITOR,
    NotAdmittedError,
    add_user,
    list_users,
    parse_user,
    set_role,
)
from eventnest.core.curation.backups.backup import create_backup
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.exports.exporting import export_project, load_gold_documents
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.project_lexicon import ProjectLexicon
from eventnest.core.curation.suggestion_generation import generate_suggestions
from eventnest.core.curation.teams import assignment
from eventnest.core.curation.teams.adjudication import (
    count_gold,
    list_pending_adjudications,
    merge_agreed_sentences,
    merge_all_agreed_sentences,
    resolve_dispute,
)
from eventnest.core.curation.teams.agreement import compute_agreement
from eventnest.core.curation.teams.version_comparison import VersionComparison
from eventnest.core.errors import (
    ConflictError,
    EventnestError,
    NotFoundError,
    PermissionDeniedError,
    ValidationError,
)
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.core.review.claims import ClaimSet
from eventnest.train.retraining.rounds import RoundManager


@pytest.fixture
def lead(project):
    add_team_members(project)
    return open_project_as(project, LEAD)


def import_and_assign(lead, document):
    """Return the ID of the imported `document`, and an editor for each curator's version."""
    (document_id,) = import_documents(lead, [document]).new
    assignment.assign_documents(lead, [document_id], [CURATOR_A, CURATOR_B.upper()])
    return document_id, *(
        VersionEditor(open_project_as(lead, email, assigned=True)) for email in (CURATOR_A, CURATOR_B)
    )


@pytest.fixture
def versions(lead):
    """Two finished versions that agree on the first sentence and differ on the second."""
    document_id, editor_a, editor_b = import_and_assign(lead, build_sample_document())
    for editor in (editor_a, editor_b):
        editor("set_flag", id="E2", flag="Negation")
    editor_b("set_argument", id="E3", role="Theme", target="T5", replaces="Theme2:T4")
    editor_b("set_flag", id="E3", flag="Speculation")
    editor_a("set_note", id="E1", text="a remark")
    editor_a("finish")
    editor_b("finish")
    return SimpleNamespace(id=document_id, editor_a=editor_a, editor_b=editor_b)


def test_curators_access_only_their_assigned_versions(lead):
    document_id, editor_a, editor_b = import_and_assign(lead, build_sample_document())
    editor_a("reject", id="E3")
    assert [
        review.statuses["E3"] for review in (editor_a.review, editor_b.review, lead.review(document_id))
    ] == [
        "rejected",
        *["suggested"] * 2,
    ]
    assert (Catalog(editor_a.project).get_queue(9)[0], Catalog(editor_b.project).get_queue(9)[0]) == (2, 3)
    assert [row.curator for row in assignment.get_curator_progress(editor_b.project)] == [CURATOR_B]
    assert assignment.count_decisions(editor_b.project) == {}
    for other_id in (editor_a.id, document_id):
        for operation in (
            editor_b.project.review,
            editor_b.project.undo,
            lambda document_id: editor_b.project.apply(document_id, "finish"),
        ):
            with pytest.raises(NotFoundError, match="not assigned to you"):
                operation(other_id)


def test_privileged_operations_check_permissions(lead, versions, tmp_path):
    database = lead.database
    curator, visitor = Project(database, lead.id, parse_user(CURATOR_A)), Project(database, lead.id, VISITOR)
    comparison = VersionComparison.load(lead, versions.id)
    for operation in (
        lambda: curator.apply(versions.id, "finish"),
        lambda: curator.remove_document(versions.id),
        lambda: versions.editor_a.project.remove_document(versions.editor_a.id),
        lambda: curator.configure(guidelines={"Binding": "mine"}),
        lambda: import_documents(curator, [build_sample_document("new")]),
        lambda: ProjectLexicon(curator).load_entries([]),
        lambda: Project.create(database, "Mine", user=curator.user),
        lambda: assignment.assign_documents(curator, [versions.id], [LEAD]),
        lambda: assignment.withdraw_assignments(curator, CURATOR_B),
        lambda: VersionComparison.load(curator, versions.id),
        lambda: resolve_dispute(curator, comparison, 1, []),
        lambda: export_project(curator, tmp_path / "out", "standoff", True),
        lambda: set_role(database, curator.user, CURATOR_A, True),
        lambda: create_backup(curator, tmp_path / "backup"),
        lambda: RoundManager(curator).begin_round(),
        lambda: RoundManager(visitor).begin_round(),
        lambda: visitor.configure(model=str(tmp_path)),
        lambda: visitor.configure(tagger="../no such directory"),
    ):
        with pytest.raises(PermissionDeniedError, match="only a lead"):
            operation()
    with pytest.raises(ConflictError, match="your own role"):
        set_role(database, lead.user, LEAD, False)
    set_role(database, lead.user, CURATOR_A, None)
    with pytest.raises(NotAdmittedError, match="not on this server's list"):
        versions.editor_a("reopen", sentence=0)


def test_adding_an_existing_user_keeps_their_role(lead):
    for email in (LEAD, "New@example.org"):
        add_user(lead.database, lead.user, email)
    assert list_users(lead.database) == {
        CURATOR_A: False,
        CURATOR_B: False,
        LEAD: True,
        "new@example.org": False,
    }


def test_merging_all_documents_settles_only_the_agreed_sentences(lead, versions):
    assert VersionComparison.load(lead, versions.id).count_sentences() == (1, 1, 0, 0)
    progress = []
    merge_all_agreed_sentences(lead, [versions.id], progress.append)
    assert (VersionComparison.load(lead, versions.id).count_sentences(), progress) == ((1, 0, 1, 0), [1])


def test_an_edited_version_is_neither_withdrawn_nor_replaced_by_an_import(lead):
    document_id, editor_a, editor_b = import_and_assign(lead, build_sample_document().strip_events())
    editor_a("add_entity", type="Protein", span=(43, 48))
    assert [assignment.withdraw_assignments(lead, email) for email in (CURATOR_A, CURATOR_B)] == [0, 1]
    assert "which is kept" in str(import_documents(lead, [build_sample_document()]).errors[0])
    assert (list(editor_a.project.list_documents()), editor_b.project.list_documents()) == ([editor_a.id], {})
    assert assignment.assign_documents(lead, [document_id], [CURATOR_A, CURATOR_B]) == 1


def test_an_assignment_copies_suggestions_but_not_decisions(lead):
    first, second = import_documents(lead, [build_sample_document(name).strip_events() for name in "xy"]).new
    list(generate_suggestions(lead, [first, second], ScriptedEngine))
    lead.apply(second, "add_entity", type="Protein", span=(43, 48))
    assignment.assign_documents(lead, [first, second], [CURATOR_A])
    view = assignment.open_curator_view(lead, CURATOR_A)
    predicted, stale = map(view.review, view.list_documents())
    assert format_event_trees(predicted.document) == format_event_trees(lead.review(first).document) != []
    assert (predicted.stale_sentences, stale.stale_sentences, len(stale.document.given_entities)) == (
        [],
        [0, 1],
        5,
    )


def test_agreement_and_progress_reflect_the_finished_sentences(lead, versions):
    ((pair, agreement),) = compute_agreement(lead).items()
    assert (pair, agreement.sentence_count, round(agreement.total.f1)) == ((CURATOR_A, CURATOR_B), 2, 67)
    assert {type: counts.f1 for type, counts in agreement.by_type.items()} == {
        "Binding": 0,
        "Phosphorylation": 100,
        "Positive_regulation": 100,
    }
    assert [row[:6] for row in assignment.get_curator_progress(lead)] == [
        ("", 1, 0, 2, 0, 0),
        (CURATOR_A, 1, 1, 2, 2, 3),
        (CURATOR_B, 1, 1, 2, 2, 4),
    ]
    assert assignment.count_decisions(lead)["Binding"].accepted_percentage == 50
    versions.editor_a("reject", id="E3")
    assert compute_agreement(lead)[CURATOR_A, CURATOR_B].total.predicted == 3
    versions.editor_b("reopen", sentence=1)
    assert compute_agreement(lead)[CURATOR_A, CURATOR_B].total.f1 == 100


def test_an_export_contains_agreed_sentences_and_lists_disputed_ones(lead, versions, tmp_path):
    assert export_project(lead, tmp_path / "out", "standoff", False).disputed == {"doc": [1]}
    (gold,) = eventnest.read(tmp_path / "out")
    assert (format_event_trees(gold), gold.finished) == (
        format_event_trees(versions.editor_a.review.document)[1:],
        ((0, 50),),
    )
    assert gold.get_note("E1").tail == "a remark"
    assert json.loads((tmp_path / "out/eventnest-manifest.json").read_text())["disputed"] == {"doc": [2]}
    assert count_gold(lead) == (1, 1, {"doc": [1]})
    assert RoundManager(lead).begin_round().plan.disputed == {"doc": [1]}
    versions.editor_a("reject", id="E1")
    assert (count_gold(lead), load_gold_documents(lead)) == ((0, 0, {"doc": [0, 1]}), {})
    with pytest.raises(ConflictError, match="settle the differences"):
        export_project(lead, tmp_path / "out", "standoff", False)


def test_a_settled_sentence_is_gold_until_that_is_undone(lead, versions):
    versions.editor_b("add_event", type="Regulation", span=(67, 70), arguments=[("Theme", "E3")])
    comparison = VersionComparison.load(lead, versions.id)
    first, second, outer = comparison.disputes[1]
    assert [
        (comparison.describe_difference(difference), difference.version_names)
        for difference in (first, second)
    ] == [
        ("Binding: binding of JAK1 and SOCS1, at “binds”", [CURATOR_A]),
        ("Binding: possible binding of JAK1 and CBP, at “binds”", [CURATOR_B]),
    ]
    with pytest.raises(ValidationError, match="refers to one that you leave out"):
        resolve_dispute(lead, comparison, 1, [outer.key])
    resolve_dispute(lead, comparison, 1, [second.key])
    assert (
        format_event_trees(load_gold_documents(lead)[versions.id])[0]
        == "Binding@55(Theme=JAK1@50 Theme2=CBP@71)!Speculation"
    )
    with pytest.raises(ConflictError, match="changed since the page was loaded"):
        resolve_dispute(lead, comparison, 1, [first.key])
    assert list_pending_adjudications(lead) == [versions.id]
    merge_agreed_sentences(lead, VersionComparison.load(lead, versions.id))
    assert (list_pending_adjudications(lead), count_gold(lead)) == ([], (1, 2, {}))
    lead.apply(versions.id, "reopen", sentence=0)
    assert count_gold(lead).sentence_count == 1
    for _ in range(3):
        lead.undo(versions.id)
    assert count_gold(lead) == (1, 1, {"doc": [1]})


def test_a_negation_that_one_curator_lacks_is_a_difference(lead, versions):
    versions.editor_a("set_flag", id="E2", flag="Negation", on=False)
    comparison = VersionComparison.load(lead, versions.id)
    assert [
        (comparison.describe_difference(difference), difference.version_names)
        for difference in comparison.disputes[0]
    ] == [("Negation: no phosphorylation of STAT6, at “phosphorylation”", [CURATOR_B])]


def test_the_same_additions_agree_whatever_their_ids_and_order(lead):
    document = build_sample_document()
    document_id, editor_a, editor_b = import_and_assign(lead, document)
    editor_a("add_entity", type="Protein", span=find_span(document, "tail"))
    editor_b("add_event", type="Gene_expression", span=find_span(document, "B"), arguments=[("Theme", "T1")])
    editor_b.project.undo(editor_b.id)
    for editor, order in ((editor_a, 1), (editor_b, -1)):
        cells = editor("add_entity", type="Protein", span=find_span(document, "cells"))
        themes = [("Theme", cells), ("Theme", "T2")][::order]
        editor("add_event", type="Binding", span=find_span(document, "of"), arguments=themes)
        editor("finish", sentence=0)
    editor_a("finish", sentence=1)
    comparison = VersionComparison.load(lead, document_id)
    assert (comparison.disputes, comparison.agreed_sentences, comparison.mergeable_sentences) == (
        {},
        {0, 1},
        {0},
    )
    assert get_claim_keys(comparison.build_merged_review()) == get_claim_keys(editor_a.review)


def get_claim_keys(review):
    claims = ClaimSet(review, review.document)
    return {key for key, claim in claims.claims.items() if not (claim.is_dependent_mention or claim.is_note)}


@pytest.mark.sqlite
@pytest.mark.parametrize("seed", range(40))
def test_choosing_one_version_in_every_sentence_reproduces_it(lead, seed):
    rng = random.Random(seed)
    document_id, editor_a, editor_b = import_and_assign(
        lead, build_sample_document() if seed % 2 else build_sample_document().strip_events()
    )
    lead_editor = VersionEditor(lead)
    for editor in (editor_a, editor_b, lead_editor):
        list(
            generate_suggestions(
                editor.project,
                [editor.id],
                lambda: ScriptedEngine(0.9, rng.choice([0.2, 0.6]), rng.random() < 0.4),
            )
        )
        for _ in range(25 if editor is not lead_editor else seed % 3 * 4):
            with suppress(EventnestError):
                apply_random_action(editor, rng, excluded_operations={"finish", "reopen"})
    for editor in (editor_a, editor_b):
        for event in editor.review.document.events:
            if load_built_in_schema().find_missing_roles(event) or editor.review.is_unsure(event.id):
                editor("reject", id=event.id)
        editor("finish")
    for sentence_index in rng.sample([0, 1], 2):
        comparison = VersionComparison.load(lead, document_id)
        resolve_dispute(
            lead,
            comparison,
            sentence_index,
            [
                difference.key
                for difference in comparison.disputes.get(sentence_index, ())
                if CURATOR_A in difference.version_names
            ],
        )
    settled = lead.review(document_id)
    assert settled.is_finished and "suggested" not in settled.statuses.values()
    assert format_event_trees(round_trip_standoff(settled.document)) == format_event_trees(settled.document)
    assert get_claim_keys(settled) == get_claim_keys(editor_a.review)
