"""From a correction, through retraining and promotion, to changed suggestions."""

from driver import MODEL_LOAD_TIMEOUT_MS
from playwright.sync_api import expect
from polling import wait_until
from sample_documents import build_document, build_document_with_proteins

from eventnest.core.curation.importing import import_documents

TEXT = "We then saw phosphorylation of STAT6."


def wait_until_suggested(page, project, document_id):
    """After a change of model, a background job predicts the unfinished text again."""
    wait_until(
        lambda: not project.review(document_id).stale_sentences,
        page=page,
        timeout_seconds=MODEL_LOAD_TIMEOUT_MS / 1000,
    )


def test_a_correction_changes_later_suggestions_until_the_promotion_is_reverted(open_editor, page, project):
    project.configure(model="graph")
    curator = open_editor(
        build_document_with_proteins(TEXT, "STAT6", name="two"),
        build_document_with_proteins(TEXT, "STAT6", name="unreviewed"),
    )
    expect(page.locator(".description")).to_have_text(
        ["phosphorylation of STAT6"], timeout=MODEL_LOAD_TIMEOUT_MS
    )
    curator.press("t")
    curator.choose_option("Localization")
    curator.press("Enter")
    curator.wait_until_saved()
    curator.open_document(project, curator.other_ids[0])
    expect(page.locator(".description")).to_have_text(["phosphorylation of STAT6"])
    lines = ["T1 Protein STAT6", "T2 Localization phosphorylation", "E1 Localization:T2 Theme:T1"]
    import_documents(
        project,
        [
            build_document(f"{TEXT[:-1]} in well {index}.", *lines, name=f"like-{index}")
            for index in range(24)
        ],
        reviewed=True,
    )

    curator.navigate_to("Retrain")
    page.get_by_role("button", name="Train on the finished text").click()
    expect(page.get_by_text("You can go on curating")).to_be_visible(timeout=MODEL_LOAD_TIMEOUT_MS)
    page.reload()
    page.get_by_role("button", name="Use the new model").click(timeout=3 * MODEL_LOAD_TIMEOUT_MS)
    expect(page.get_by_text("Round 1, in use")).to_be_visible(timeout=MODEL_LOAD_TIMEOUT_MS)
    wait_until_suggested(page, project, curator.other_ids[0])
    curator.open_document(project, curator.other_ids[0])
    expect(page.locator(".description")).to_have_text(["localization of STAT6"])
    expect(page.locator(".details")).to_contain_text("graph-1")

    curator.navigate_to("Retrain")
    page.get_by_role("button", name="Go back to the old model").click()
    expect(page.get_by_role("button", name="Use the new model")).to_be_visible(timeout=MODEL_LOAD_TIMEOUT_MS)
    wait_until_suggested(page, project, curator.other_ids[0])
    curator.open_document(project, curator.other_ids[0])
    expect(page.locator(".description")).to_have_text(["phosphorylation of STAT6"])
    assert curator.event_trees == ["Localization@12(Theme=STAT6@31)"]
