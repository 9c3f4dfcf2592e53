"""Tests each operation of the editor in a browser, with the mouse or the keyboard."""

import re
import resource
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pytest
from driver import CuratorDriver
from playwright.sync_api import expect
from sample_documents import build_document, build_document_with_proteins, build_sample_document

from eventnest.core.curation.project_lexicon import ProjectLexicon
from eventnest.core.documents.document import Argument, Document, Event
from eventnest.core.formats.schema_conf import parse_schema
from eventnest.core.grounding.lexicon import LexiconEntry
from eventnest.core.review.record import SuggestionRun

BINDING = "Binding@55(Theme=JAK1@50 Theme2=SOCS1@61)"


def get_graph_frame(page):
    return page.locator("iframe.graph").element_handle().content_frame()


def wait_for_graph_selection(page, node_ids):
    get_graph_frame(page).wait_for_function(
        "(expected) => window.network?.getSelectedNodes().sort().join() === expected", arg=",".join(node_ids)
    )


def has_overlap(first_box, second_box):
    """Whether two bounding rectangles overlap by more than one pixel on both axes."""
    return all(
        first_box[start] < second_box[end] - 1 and second_box[start] < first_box[end] - 1
        for start, end in [("left", "right"), ("top", "bottom")]
    )


def test_selection_is_highlighted_in_the_text_the_list_and_the_graph(curator, page):
    curator.click_center(curator.locate_label("T7"))
    expect(page.locator(".event.selected .description")).to_have_text("phosphorylation of STAT6")
    expect(page.locator(".highlighted[data-mention] text")).to_have_text(["? Phospho.", "Protein"])
    wait_for_graph_selection(page, ["E2", "T2"])
    position = get_graph_frame(page).evaluate("() => network.canvasToDOM(network.getPosition('E1'))")
    page.locator("iframe.graph").click(position=position)
    expect(page.locator(".event.selected .description")).to_have_text(
        "IL-4 increases [phosphorylation of STAT6]"
    )


def test_keyboard_review_is_logged_and_the_position_survives_a_reload(curator, page):
    curator.press("r", "a", "Enter")
    expect(page.locator(".events h2")).to_have_text("Sentence 2")
    assert curator.review.statuses == {"E1": "rejected", "E2": "accepted", "E3": "suggested"}
    assert curator.review.finished == {0}
    curator.press("k", "o", "z", "z", "y", "Shift+j")
    assert curator.review.finished == {0}
    page.wait_for_url(re.compile("sentence=2"))
    page.reload()
    expect(page.locator(".events h2")).to_have_text("Sentence 2")
    curator.press("h")
    expect(curator.dialog.locator("tr")).to_have_count(7)
    expect(curator.dialog.locator("tr").last).to_contain_text("Rejected Positive_regulation “induces”")
    curator.press("Escape", "?")
    expect(curator.dialog).to_contain_text("Next event")


def test_quick_actions_accept_and_reject_an_event(curator):
    curator.click(curator.locate_event("E2").get_by_title("Accept"))
    curator.select_event("E2")
    curator.click(curator.locate_event("E1").get_by_title("Reject"))
    assert curator.review.statuses == {"E1": "rejected", "E2": "accepted", "E3": "suggested"}


def test_rejection_asks_to_confirm_the_dependent_events(curator):
    curator.press("j", "r")
    expect(curator.dialog.get_by_role("listitem")).to_have_text("IL-4 increases [phosphorylation of STAT6]")
    curator.press("Escape")
    assert len(curator.event_trees) == 3
    curator.press("r", "Enter")
    assert curator.event_trees == [BINDING]


def test_a_nested_event_is_added_with_the_mouse_across_sentences(curator, page):
    curator.drag(curator.locate_word("at"), curator.locate_word("the"))
    curator.choose_option(re.compile(r"\dRegulation"))
    expect(page.locator(".missing-role")).to_contain_text("Needs a Theme")
    curator.press("Enter")
    expect(page.locator(".message")).to_contain_text("lacks an argument")
    curator.click_center(curator.locate_label("T8"))
    curator.wait_until_saved()
    curator.drag(curator.locate_label("T9"), curator.locate_word("IL"))
    curator.choose_option("Cause: IL-4")
    assert curator.event_trees[-1] == f"Regulation@75(Theme={BINDING} Cause=IL-4@0)"
    expect(page.get_by_text("Cause: IL-4 (sentence 1)")).to_be_visible()
    expect(curator.locate_event("E4")).to_contain_text("added")


def test_an_event_is_added_by_keyboard_alone(curator, page):
    curator.press("Shift+j", "Escape", "ArrowLeft", "ArrowLeft", "Shift+ArrowLeft", "Enter")
    page.keyboard.type("loc")
    curator.press("Enter", "g")
    expect(curator.dialog).to_contain_text("An argument for localization")
    page.keyboard.type("cbp")
    curator.press("Enter", "n", "s")
    assert curator.event_trees[1] == "Localization@78(Theme=CBP@71)!Negation!Speculation"
    assert curator.review.document.anchor("E4").text == "the tail"
    expect(curator.locate_event("E4")).to_contain_text("possibly no localization of CBP")


def test_menus_list_only_choices_that_the_schema_allows(curator, page):
    curator.drag(curator.locate_label("T8"), curator.locate_label("T7"))
    expect(page.locator(".message")).to_have_text("The schema allows no such link.")
    curator.press("Shift+j", "t")
    expect(curator.dialog).to_contain_text("Nothing that the schema allows")
    curator.press("Escape", "k", "g")
    labels = curator.dialog.locator(".label").all_inner_texts()
    assert not [label for label in labels if "increases" in label], "a choice would create a cycle"


def test_arguments_are_replaced_copied_split_and_removed(curator):
    curator.drag(curator.locate_label("T7"), curator.locate_label("T5"))
    curator.choose_option("Theme: CBP", "in a new event")
    assert curator.event_trees[1:3] == [
        "Phosphorylation@13(Theme=CBP@71)",
        "Phosphorylation@13(Theme=STAT6@32)",
    ]
    curator.select_event("E1")
    curator.click(curator.locate_event("E1").get_by_role("button", name="Cause IL-4"))
    curator.choose_option("Remove")
    curator.wait_until_saved()
    curator.press("Shift+j", "e")
    curator.choose_option("Split off SOCS1")
    assert curator.event_trees[:2] == ["Binding@55(Theme=JAK1@50)", "Binding@55(Theme=SOCS1@61)"]
    assert curator.event_trees[-1] == "Positive_regulation@5(Theme=Phosphorylation@13(Theme=STAT6@32))"


def test_a_role_a_span_and_a_site_are_changed(curator):
    curator.press("e")
    curator.choose_option("Remove Theme")
    curator.wait_until_saved()
    curator.press("e")
    curator.choose_option("Make IL-4 the Theme")
    curator.wait_until_saved()
    curator.click_center(curator.locate_word("in"))
    curator.choose_option("Move the trigger here")
    curator.wait_until_saved()
    curator.drag(curator.locate_label("T8"), curator.locate_word("tail"))
    curator.choose_option("Site: tail", "on SOCS1")
    assert curator.event_trees[0] == "Binding@55(Theme=JAK1@50 Theme2=SOCS1@61 Site2=tail@82)"
    assert curator.event_trees[2] == "Positive_regulation@38(Theme=IL-4@0)"


def test_an_unsure_event_keeps_its_note_and_blocks_finishing(curator, page):
    with curator.project.database.begin_write():  # delays the replies until after the error message
        curator.press("u", "c")
        page.keyboard.type("ask <b>Ada</b> r c")
        curator.press("Enter", "Enter")
    curator.wait_until_saved()
    expect(page.locator(".message.error")).to_contain_text("unsure")
    expect(page.locator(".event.unsure .note")).to_have_text("ask <b>Ada</b> r c")
    assert (curator.review.is_unsure("E1"), curator.review.finished) == (True, set())


def test_an_entity_gets_a_reference_and_an_equivalent_and_is_removed(open_editor, page):
    curator = open_editor(build_sample_document(), build_sample_document("twin"))
    ProjectLexicon(curator.project).load_entries([LexiconEntry("cbp", "HGNC:2348", "CREBBP", 2)])
    curator.click_center(curator.locate_label("T5"))
    curator.press("i")
    expect(curator.dialog.get_by_role("textbox")).to_have_value("HGNC:2348")
    curator.click(curator.dialog.get_by_role("button", name="Save for all like mentions"))
    curator.press("q")
    curator.choose_option("SOCS1")
    expect(page.locator(".entity-card")).to_contain_text("HGNC:2348 · Same as SOCS1")
    assert curator.project.review(curator.other_ids[0]).document.get_reference("T5").value == "HGNC:2348"
    curator.click_center(curator.locate_label("T3"))
    curator.press("r")
    expect(curator.dialog).to_contain_text("binding of JAK1 and SOCS1")
    curator.press("Enter")
    assert "T3" not in curator.review.document.by_id
    page.get_by_role("button", name="Download…").click()
    expect(page.get_by_role("button", name=".a1")).to_be_visible()
    expect(page.get_by_role("button", name=".a2")).to_have_count(0)


def test_an_entity_is_moved_retyped_and_given_a_reference_by_keyboard(open_editor, project, page):
    project.configure(schema=parse_schema("[entities]\nProtein\nDrug\n[events]\nDose\tTheme:Drug"))
    curator = open_editor(build_document("Low aspirin helps", "T1 Protein Low", "X1 reviewed"))
    curator.press("ArrowRight", "Enter", "1", "ArrowRight", "Enter")
    curator.choose_option("Move Low here")
    curator.wait_until_saved()
    curator.press("t", "1")
    curator.wait_until_saved()
    curator.press("i")
    curator.dialog.get_by_role("textbox").fill("CHEBI:15365")
    curator.press("Enter")
    document = curator.review.document
    assert (document["T1"].text, document["T1"].type, document.get_reference("T1").value) == (
        "aspirin",
        "Drug",
        "CHEBI:15365",
    )


def test_adding_an_entity_updates_suggestions_and_preserves_decisions(open_editor, page):
    curator = open_editor(build_document_with_proteins("IL-4 induces phosphorylation of STAT6.", "STAT6"))
    curator.wait_until_saved()
    page.get_by_text("phosphorylation of STAT6", exact=True).and_(page.locator(".description")).click()
    curator.press("s")
    curator.wait_until_saved()
    curator.drag(curator.locate_word("IL"), curator.locate_word("4"))
    curator.choose_option("Protein")
    curator.wait_until_saved()
    expect(page.locator(".description").first).to_have_text(
        "IL-4 increases [possible phosphorylation of STAT6]"
    )


def test_a_near_miss_is_shown_and_accepted_by_keyboard(curator, page):
    near_miss = Event("E9", "Binding", "T8", (Argument("Theme", "T5"),), 0.1)
    run = SuggestionRun(
        "model", 0.3, curator.review.fingerprints, (curator.review.annotations_by_key["T8"], near_miss)
    )
    with curator.project.database.begin_write() as transaction:
        transaction.documents.add_suggestions(curator.id, run)
    page.reload()
    curator.wait_until_ready().press("Shift+j")
    expect(page.locator(".event")).to_have_count(1)
    curator.press("m")
    expect(page.locator(".event.selected")).to_contain_text("near miss 10%")
    curator.press("a")
    assert curator.event_trees[0] == "Binding@55(Theme=CBP@71)"


def test_bulk_rejection_has_a_preview_and_is_undone_in_one_step(open_editor):
    curator = open_editor(build_sample_document(), build_sample_document("twin"))
    curator.press("Shift+j", "Shift+r")
    expect(curator.dialog.get_by_role("listitem")).to_contain_text(["doc: JAK1 binds", "twin: JAK1 binds"])
    curator.press("Enter")
    curator.wait_until_saved()
    assert curator.project.review(curator.other_ids[0]).statuses["E3"] == "rejected"
    curator.press("z", ".")
    expect(curator.page.locator(".toolbar h1")).to_have_text("twin")
    assert curator.project.review(curator.other_ids[0]).statuses["E3"] == "suggested"


def test_offsets_are_code_points_and_a_line_break_splits_a_mention_into_fragments(open_editor, page):
    curator = open_editor(Document("greek", "𝛼 p53 and alpha\nactin or antiTNF", annotated=True))
    curator.click_center(curator.locate_word("p53"))
    curator.press("1")
    curator.wait_until_saved()
    curator.drag(curator.locate_word("alpha"), curator.locate_word("actin"))
    curator.press("1")
    curator.wait_until_saved()
    page.keyboard.down("Alt")
    curator.drag(curator.locate_word("antiTNF"), curator.locate_word("antiTNF"), 0.5, 0.99)
    page.keyboard.up("Alt")
    curator.press("1")
    assert [entity.fragments for entity in curator.review.document.given_entities] == [
        ((2, 5),),
        ((10, 15), (16, 21)),
        ((29, 32),),
    ]


def test_markup_in_a_document_is_escaped_in_every_view(open_editor, page, tmp_path):
    name = "</script><img src=x onerror=alert(1)>"
    text = f"{name} binds href $x$ ** :red[x] =1+1 ) <extra_id_0> </s> {{{{ 7*7 }}}}"
    lines = [
        f"T1 Protein {name}",
        "T2 Protein href",
        "T3 <i>Odd</i> binds",
        "E1 <i>Odd</i>:T3 Theme:T1 Cause:T2",
        "X1 <b>line",
    ]
    curator = open_editor(build_document(text, *lines, name="<u>**n**"))
    expect(page.locator(".toolbar h1")).to_have_text("<u>**n**")
    expect(page.locator(".description")).to_have_text(f"<i>odd</i> of {name} by href")
    expect(page.locator(".text-footer pre")).to_have_text("X1\t<b>line")
    assert "".join(page.locator(".word").all_text_contents()) == text.replace(" ", "")
    wait_for_graph_selection(page, ["E1", "T1", "T2"])

    svg = ElementTree.parse(curator.capture_download(lambda: curator.press("p")).path())
    assert "Cause" in [element.text for element in svg.iterfind(".//{*}text")]
    page.get_by_role("button", name="Download…").click()
    curator.capture_download(page.get_by_role("button", name="A web page of it").click).save_as(
        tmp_path / "page.html"
    )
    page.keyboard.press("Escape")
    curator.navigate_to("Queue")
    expect(page.locator(".row .body")).to_have_text(text)
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.get_by_role("listitem")).to_have_text(f"<i>odd</i> of {name} by href")


def test_labels_do_not_overlap_in_a_densely_annotated_sentence(open_editor, page):
    names = [f"蛋白{letter}" for letter in "甲乙丙丁戊己庚辛"]
    lines = [f"T{n} Protein {name}" for n, name in enumerate(names, 1)]
    lines += [
        "T20 Protein 甲、蛋白乙",
        "T21 Gene_expression 表达",
        "T22 Negative_regulation 抑制",
        "T23 Binding 表达",
    ]
    lines += [f"E{n} Gene_expression:T21 Theme:T{n}" for n in range(1, 8)]
    lines += [f"E1{n} Negative_regulation:T22 Theme:E{n} Cause:T8" for n in range(1, 8)] + [
        "E20 Binding:T23 Theme:T20"
    ]
    open_editor(build_document(f"{names[7]}{'在细胞中' * 9}抑制{'、'.join(names[:7])}的表达。", *lines))
    expect(page.locator(".event")).to_have_count(15)
    boxes = page.locator(".mention-label, .arc rect").evaluate_all(
        "(elements) => elements.map((element) => element.getBoundingClientRect().toJSON())"
    )
    text_box = page.locator(".editor .text").bounding_box()
    assert boxes
    for box in boxes:
        assert text_box["x"] < box["left"] < box["right"] < text_box["x"] + text_box["width"]
    assert not [pair for pair in combinations(boxes, 2) if has_overlap(*pair)]


def test_200_rapid_actions_are_saved_in_order(curator, page):
    for _ in range(100):
        for key in "ns":
            curator.press(key)
            page.wait_for_timeout(20)
    labels = [" ".join(action.label.split()[:2]) for action in curator.review.record.log]
    assert labels == ["Marked Negation", "Marked Speculation", "Cleared Negation", "Cleared Speculation"] * 50


def test_actions_are_saved_after_immediate_navigation(curator, page):
    curator.press("a", "Shift+j", "r")
    curator.navigate_to("Explore")
    page.wait_for_function("() => !eventnestTransport.pendingActions.length")
    assert curator.project.review(curator.id).statuses == {
        "E1": "accepted",
        "E2": "accepted",
        "E3": "rejected",
    }


def test_an_undelivered_action_is_sent_after_a_reload(open_editor, page):
    is_connected = True

    def relay_messages(route):
        server = route.connect_to_server()
        route.on_message(lambda message: is_connected and server.send(message))

    page.route_web_socket(re.compile("stream"), relay_messages)
    curator = open_editor(build_sample_document())
    is_connected = False
    curator.press("r")
    expect(page.locator(".save-status")).to_contain_text("1 change not saved")
    expect(curator.locate_event("E1")).to_have_class(re.compile("unsaved"))
    page.reload(wait_until="commit")
    is_connected = True
    assert curator.wait_until_ready().review.statuses["E1"] == "rejected"


@pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="requires prlimit to limit the file size of the server"
)
def test_a_full_disk_is_reported_and_the_change_is_saved_later(curator, page, server):
    curator.wait_until_saved()
    original_limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, original_limits[1]))
    try:
        curator.press("r")
        expect(page.locator(".save-status")).to_contain_text(re.compile("1 change not saved.*disk full"))
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, original_limits)
    assert curator.review.statuses["E1"] == "rejected"


def test_a_conflicting_action_from_a_stale_tab_shows_an_error(curator, page, server):
    other_tab = CuratorDriver(page.context.new_page(), server).open_document(curator.project, curator.id)
    other_tab.press("r")
    other_tab.wait_until_saved()
    curator.press("a")
    expect(page.locator(".message.error")).to_contain_text("changed in another tab")
    expect(curator.locate_event("E1")).to_contain_text("rejected")


def test_a_document_renders_in_a_notebook(page):
    page.set_content(replace(build_sample_document(), name='"><b>')._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("listitem").first).to_have_text("IL-4 increases [phosphorylation of STAT6]")
    expect(frame.locator(".arc .arrowhead")).to_have_count(5)
