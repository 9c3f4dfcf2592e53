"""Conflicts between a lead's decisions and the curator versions, and sentences that are pending again."""

from types import SimpleNamespace

import pytest
from sample_documents import build_sample_document, find_span, format_event_trees
from team_members import CURATOR_A, CURATOR_B, LEAD, VersionEditor, add_team_members, open_project_as

from eventnest.core.curation.access import set_role
from eventnest.core.curation.exports.exporting import export_project, load_gold_documents
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.teams import adjudication, assignment
from eventnest.core.curation.teams.adjudication import (
    count_gold,
    list_pending_adjudications,
    merge_agreed_sentences,
    resolve_dispute,
)
from eventnest.core.curation.teams.version_comparison import PROJECT_VERSION
from eventnest.core.errors import ConflictError, ValidationError

pytestmark = pytest.mark.sqlite


@pytest.fixture
def users(project):
    add_team_members(project)
    assignment.assign_documents(
        project, import_documents(project, [build_sample_document()]).new, [CURATOR_A, CURATOR_B]
    )
    curator_a, curator_b, lead = (
        VersionEditor(open_project_as(project, email, assigned=email != LEAD))
        for email in (CURATOR_A, CURATOR_B, LEAD)
    )
    return SimpleNamespace(curator_a=curator_a, curator_b=curator_b, lead=lead)


def choose_version(lead, sentence, name):
    comparison = lead.load_versions()
    return resolve_dispute(lead.project, comparison, sentence, comparison.get_version_keys(sentence, name))


def get_gold_trees(lead):
    return format_event_trees(load_gold_documents(lead.project)[lead.id])


CONFLICTING_EDITS = {
    "rejection": ("reject", {"id": "E3"}),
    "flag": ("set_flag", {"id": "E3", "flag": "Negation"}),
    "unsure": ("mark_unsure", {"id": "E3"}),
    "argument": ("set_argument", {"id": "E3", "role": "Theme", "target": "T5", "replaces": "Theme2:T4"}),
    "new event": ("add_event", {"type": "Regulation", "span": (67, 70), "arguments": [("Theme", "T5")]}),
    "new entity": ("add_entity", {"type": "Protein", "span": (82, 86)}),
    "removed entity": ("reject", {"id": "T5"}),
    "reference": ("set_reference", {"id": "T5", "reference": "HGNC:2348"}),
    "equiv": ("set_equiv", {"id": "T4", "other": "T5"}),
}


@pytest.mark.parametrize("edit", CONFLICTING_EDITS)
def test_a_conflict_with_a_lead_is_not_gold_and_is_not_merged(users, edit):
    operation, arguments = CONFLICTING_EDITS[edit]
    users.curator_a("finish")
    users.lead(operation, **arguments)
    project, expected = users.lead.project, users.lead.get_trees()
    assert count_gold(project) == (1, 1, {"doc": [1]})
    users.curator_b("finish")
    merge_agreed_sentences(project, users.lead.load_versions())
    assert (users.lead.get_trees(), project.review(users.lead.id).finished) == (expected, {0})
    choose_version(users.lead, 1, PROJECT_VERSION)
    assert (get_gold_trees(users.lead), count_gold(project)) == (expected, (1, 2, {}))


def test_an_export_lists_a_conflict_with_a_lead(users, tmp_path):
    users.curator_a("finish")
    users.lead("reject", id="E3")
    assert export_project(users.lead.project, tmp_path / "out", "standoff", False).disputed == {"doc": [1]}
    assert "Binding" not in (tmp_path / "out/doc.a2").read_text()
    choose_version(users.lead, 1, CURATOR_A)
    assert get_gold_trees(users.lead) == users.curator_a.get_trees()


def test_a_flag_on_an_event_that_a_lead_accepted_without_it_is_a_conflict(users):
    users.lead("accept", id="E3")
    users.curator_a("set_flag", id="E3", flag="Speculation")
    users.curator_a("finish")
    assert list(users.lead.load_versions().disputes) == [1]


def test_the_original_of_an_event_that_a_lead_corrected_is_a_conflict(users):
    change = {"id": "E3", "role": "Theme", "target": "T5", "replaces": "Theme2:T4"}
    users.lead("set_argument", **change)
    users.curator_a("set_argument", **change, copy=True)
    users.curator_a("finish")
    assert list(users.lead.load_versions().disputes) == [1]


def test_compatible_and_undone_decisions_of_a_lead_are_no_conflict(users):
    users.curator_a("reject", id="E1")
    users.curator_a("reject", id="E3")
    users.curator_a("finish")
    users.lead("set_note", id="E2", text="checked")
    users.lead("reject", id="E3")
    users.lead("reject", id="E2")
    users.lead.project.undo(users.lead.id)
    assert count_gold(users.lead.project) == (1, 2, {})
    assert get_gold_trees(users.lead) == users.curator_a.get_trees()


def test_an_incomplete_event_of_a_lead_cannot_be_settled(users):
    users.curator_a("finish")
    users.lead("add_event", type="Regulation", span=find_span(build_sample_document(), "and"))
    with pytest.raises(ValidationError, match="needs a Theme"):
        choose_version(users.lead, 1, PROJECT_VERSION)


@pytest.mark.parametrize("name", [CURATOR_A, ""], ids=["curator", "project"])
def test_a_change_after_settlement_is_pending_again(users, name):
    users.curator_b("reject", id="E3")
    users.curator_a("finish")
    users.curator_b("finish")
    merge_agreed_sentences(users.lead.project, users.lead.load_versions())
    choose_version(users.lead, 1, CURATOR_A)
    settled = users.lead.get_trees()
    users.curator_b("set_note", id="E1", text="a remark")
    users.curator_b("set_flag", id="E1", flag="Negation")
    users.curator_b.project.undo(users.curator_b.id)
    assert list_pending_adjudications(users.lead.project) == []

    users.curator_a("set_flag", id="E3", flag="Negation")
    assert list_pending_adjudications(users.lead.project) == [users.lead.id]
    comparison = users.lead.load_versions()
    assert (comparison.revisions, list(comparison.pending), comparison.disputes) == (
        {1: [CURATOR_A]},
        [1],
        {},
    )
    assert get_gold_trees(users.lead) == settled
    choose_version(users.lead, 1, name)
    assert get_gold_trees(users.lead) == (users.curator_a.get_trees() if name else settled)
    assert list_pending_adjudications(users.lead.project) == []


def test_a_reopened_sentence_is_pending_again_and_is_not_merged(users):
    users.curator_a("finish")
    users.curator_b("finish")
    merge_agreed_sentences(users.lead.project, users.lead.load_versions())
    users.lead("reopen", sentence=1)
    merge_agreed_sentences(users.lead.project, users.lead.load_versions())
    assert count_gold(users.lead.project) == (1, 1, {"doc": [1]})
    assert users.lead.load_versions().get_version_names(1) == ["", CURATOR_A, CURATOR_B]
    choose_version(users.lead, 1, CURATOR_B)
    assert count_gold(users.lead.project) == (1, 2, {})


def test_a_decision_that_a_lead_makes_after_the_page_was_rendered_is_kept(users):
    users.curator_a("finish")
    users.curator_b("finish")
    stale = users.lead.load_versions()
    users.lead("reject", id="E3")
    with pytest.raises(ConflictError, match="changed since the page was loaded"):
        merge_agreed_sentences(users.lead.project, stale)


def test_undo_applies_only_to_the_settlement(users):
    users.curator_b("reject", id="E3")
    users.curator_a("finish")
    users.curator_b("finish")
    settlement = choose_version(users.lead, 1, CURATOR_A)
    users.lead("accept", id="E1")
    with pytest.raises(ConflictError, match="later changes"):
        adjudication.undo_settlement(users.lead.project, settlement)
    users.lead.project.undo(users.lead.id)
    adjudication.undo_settlement(users.lead.project, settlement)
    assert list(users.lead.load_versions().disputes) == [1]


def test_the_version_of_a_removed_user_is_closed(users):
    project = users.lead.project
    users.curator_a("finish")
    users.curator_b("reject", id="E1")
    users.curator_b("finish", sentence=0)
    assert assignment.count_assignments(project.database, CURATOR_B) == (1, 1)
    assert users.lead.load_versions().mergeable_sentences == set()
    set_role(project.database, project.user, CURATOR_B, None)
    comparison = users.lead.load_versions()
    assert (comparison.mergeable_sentences, list(comparison.disputes)) == ({1}, [0])
    set_role(project.database, project.user, CURATOR_B, False)
    assert users.lead.load_versions().mergeable_sentences == set()


def test_an_assigned_lead_sees_a_dispute_only_after_finishing_the_sentence(users):
    project = users.lead.project
    assignment.assign_documents(project, [users.lead.id], [LEAD])
    users.curator_b("reject", id="E3")
    users.curator_a("finish")
    users.curator_b("finish")
    assert users.lead.load_versions().list_visible_sentences(LEAD) == []
    VersionEditor(Project(project.database, project.id, project.user, True))("finish", sentence=1)
    assert users.lead.load_versions().list_visible_sentences(LEAD) == [1]
