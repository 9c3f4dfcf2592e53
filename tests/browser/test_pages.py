"""The Documents, Queue, Explore, Demo, Evaluate and Project pages."""

from driver import MODEL_LOAD_TIMEOUT_MS
from playwright.sync_api import expect
from sample_documents import build_document, build_sample_document, write_files

from eventnest.core.curation.project import Project


def submit_text(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_the_document_list_searches_filters_and_opens(open_editor, page):
    curator = open_editor(
        build_sample_document(),
        build_document("Nothing here.", "X1 x", name="blank"),
        *(build_sample_document(f"n{index}") for index in range(60)),
    )
    curator.press("Enter")
    curator.wait_until_saved()
    curator.navigate_to("Documents")
    expect(page.locator("button.row")).to_have_count(50)
    expect(page.locator("button.row").first).to_have_css("display", "grid")
    submit_text(page, "Search", "nothing")
    expect(page.locator("button.row .title")).to_have_text(["blank"])
    submit_text(page, "Search", "")
    page.get_by_text("Under way").click()
    expect(page.locator("button.row")).to_have_text(["doc3 events · 1 to review · 1 of 2 sentences"])
    page.locator("button.row").click()
    expect(page.locator(".events h2")).to_have_text("Sentence 2")


def test_a_document_is_deleted_after_confirmation(curator, page):
    page.get_by_role("button", name="Delete…").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("This project has no documents yet.")).to_be_visible()
    assert curator.project.list_documents() == {}


def test_a_queue_row_opens_its_event(curator, page):
    curator.press("a")
    curator.wait_until_saved()
    curator.navigate_to("Queue")
    expect(page.locator("button.row .title")).to_have_text(["binding of JAK1 and SOCS1"])
    page.locator("button.row").click()
    expect(page.locator(".event.selected .description")).to_have_text("binding of JAK1 and SOCS1")


def test_explore_searches_and_an_edge_click_lists_its_evidence(open_editor, page):
    curator = open_editor(build_sample_document(), build_sample_document("twin"))
    curator.press("n")
    curator.wait_until_saved()
    curator.navigate_to("Explore")
    submit_text(page, "Protein", "il4")
    expect(page.locator("button.row .title")).to_contain_text(["IL-4 does not increase", "IL-4 increases"])
    page.get_by_text("Network", exact=True).click()
    expect(page.get_by_text("2 proteins and 2 links")).to_be_visible()
    frame = page.locator("iframe.graph").element_handle().content_frame()
    frame.wait_for_function(
        "() => typeof network === 'object' && network.body.edgeIndices.length && network.physics.stabilized"
    )
    edge_midpoint = frame.evaluate(
        "() => network.canvasToDOM(Object.values(network.body.edges)"
        ".find((edge) => edge.options.dashes).edgeType.getPoint(0.5))"
    )
    page.locator("iframe.graph").click(position=edge_midpoint)
    expect(page.locator("button.row")).to_contain_text(["IL-4 does not increase"])
    assert (
        ">twin<"
        in curator.capture_download(page.get_by_role("button", name="GraphML").click).path().read_text()
    )


def test_the_demo_shows_each_step_and_writes_nothing(curator, page):
    curator.navigate_to("Demo")
    submit_text(page, "Sentence", "Akt1 binds to Mdm2.")
    submit_text(page, "Its proteins, with commas between", "Akt1, Mdm2")
    expect(page.get_by_text("E1\tBinding:T3 Theme:T1 Theme2:T2")).to_be_visible(timeout=MODEL_LOAD_TIMEOUT_MS)
    expect(page.get_by_text("Binding Theme <1> Theme <2> )")).to_be_visible()
    expect(page.get_by_test_id("stDataFrame")).to_be_visible()
    assert list(curator.project.list_documents().values()) == ["doc"]


def test_a_model_is_evaluated_on_finished_text_and_an_error_opens_in_the_editor(open_editor, page):
    lines = ["T1 Protein STAT6", "T2 Localization phosphorylation", "E1 Localization:T2 Theme:T1"]
    curator = open_editor(build_document("We saw phosphorylation of STAT6.", *lines))
    curator.navigate_to("Evaluate")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("there are no gold events")).to_be_visible()
    curator.project.apply(curator.id, "finish")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("button.row .title")).to_have_text(
        ["localization of STAT6", "phosphorylation of STAT6"], timeout=MODEL_LOAD_TIMEOUT_MS
    )
    page.locator("button.row").first.click()
    prediction_frame = page.get_by_role("dialog").frame_locator("iframe >> nth=1")
    expect(prediction_frame.get_by_text("Phospho.")).to_be_visible()
    page.get_by_role("button", name="Open in the editor").click()
    expect(page.locator(".event.selected .description")).to_have_text("localization of STAT6")


def test_a_guideline_is_shown_in_the_editor(curator, page):
    curator.navigate_to("Project")
    page.get_by_label("Guideline 1", exact=True).fill("Genes count *too*")
    page.get_by_role("button", name="Save guidelines").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    curator.navigate_to("Curate")
    curator.wait_until_ready().click_center(curator.locate_label("T1"))
    expect(page.locator(".guideline")).to_have_text("Genes count *too*")


def test_a_lexicon_is_loaded_and_an_unknown_model_is_rejected(curator, page, tmp_path):
    curator.navigate_to("Project")
    page.get_by_role("tab", name="Name list").click()
    write_files(tmp_path, {"hgnc.tsv": "hgnc_id\tsymbol\nHGNC:6014\tIL4\n"})
    page.get_by_role("tabpanel", name="Name list").locator("input[type=file]").set_input_files(
        tmp_path / "hgnc.tsv"
    )
    expect(page.get_by_text("hgnc.tsv")).to_be_visible()
    page.get_by_role("button", name="Load names").click()
    expect(page.get_by_text("The project knows 1 name.")).to_be_visible()
    page.get_by_role("tab", name="Model").click()
    page.get_by_role("combobox", name="Event model").fill("nowhere")
    page.get_by_role("option", name="nowhere").click()
    page.get_by_role("button", name="Use this model").click()
    expect(page.get_by_text("nowhere is neither a bundled model")).to_be_visible()
    assert curator.project.settings.model == "ensemble"


def test_a_new_project_uses_the_uploaded_schema(curator, page, tmp_path):
    write_files(tmp_path, {"annotation.conf": "[entities]\nDrug\n[events]\nDose\tTheme:Drug\n"})
    curator.navigate_to("Project")
    page.get_by_role("button", name="New project").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill("Trials")
    dialog.locator("input[type=file]").set_input_files(tmp_path / "annotation.conf")
    expect(dialog.get_by_test_id("stFileChip")).to_be_visible()
    dialog.get_by_role("button", name="Create").click()
    expect(page.get_by_text("Dose", exact=True).first).to_be_visible()
    assert Project.open(curator.project.database, "Trials").schema.given_entity_types == ("Drug",)
    curator.navigate_to("Curate")
    expect(page.get_by_text("This project has no documents yet.")).to_be_visible()
