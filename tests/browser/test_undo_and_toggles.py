"""Tests undoing a bulk rejection from the editor and the Queue page, and toggling a flag twice."""

from playwright.sync_api import expect
from sample_documents import build_sample_document


def test_bulk_rejection_is_undone_from_the_editor_and_from_the_queue(open_editor, page):
    curator = open_editor(build_sample_document(), build_sample_document("twin"))
    project, other_id = curator.project, curator.other_ids[0]
    curator.press("Shift+j", "r", "Shift+r")
    expect(curator.dialog.get_by_role("listitem")).to_have_count(1)
    curator.press("Enter", "z")
    assert (curator.review.statuses["E3"], project.review(other_id).statuses["E3"]) == (
        "rejected",
        "suggested",
    )
    curator.press("y")
    curator.wait_until_saved()
    project.apply(other_id, "finish")
    curator.navigate_to("Queue")
    expect(page.get_by_text("2 suggestions to review")).to_be_visible()
    page.get_by_role("button", name="Undo").dblclick()
    expect(page.get_by_text("3 suggestions to review")).to_be_visible()
    expect(page.get_by_text("Reopened 1 sentence finished since: twin (sentence 2)")).to_be_visible()
    curator.press("y")
    expect(page.get_by_text("2 suggestions to review")).to_be_visible()
    assert project.review(other_id).is_finished


def test_toggling_twice_leaves_a_suggestion_that_enter_accepts(curator, page):
    curator.press("u", "u")
    assert set(curator.review.statuses.values()) == {"suggested"}
    curator.press("n")
    expect(curator.locate_event("E1")).to_contain_text("accepted")
    with curator.project.database.begin_write():  # delays the reply to the second toggle
        curator.press("n", "Enter")
    assert (curator.review.statuses["E1"], curator.review.finished) == ("accepted", {0})


def test_a_double_click_finishes_one_sentence(curator, page):
    page.get_by_role("button", name="Accept and finish").dblclick(delay=120)
    curator.wait_until_saved()
    assert curator.review.finished == {0}


def test_shortcuts_are_ignored_while_a_dialog_is_open(curator, page):
    page.get_by_role("button", name="Download…").click()
    curator.capture_download(page.get_by_role("button", name="All as a zip").click)
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("r")
    curator.wait_until_saved()
    assert not curator.review.record.log
