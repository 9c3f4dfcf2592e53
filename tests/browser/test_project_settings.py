"""The forms on the Project page save every edit, and never overwrite a change that they did not show."""

import pytest
from playwright.sync_api import expect
from polling import wait_until

from eventnest.core.formats.schema_conf import load_built_in_schema


@pytest.fixture
def settings_page(page, server, project):
    page.goto(f"{server.url}/project?project={project.id}")
    expect(page.get_by_role("button", name="Save guidelines")).to_be_visible()
    return page


def save_guideline(page, position, text):
    page.get_by_label(f"Guideline {position}", exact=True).fill(text)
    page.get_by_role("button", name="Save guidelines").click()


def choose_option(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def test_consecutive_edits_of_a_guideline_are_all_saved(settings_page, project):
    for text in ("first", "second", "third", ""):
        save_guideline(settings_page, 1, text)
        wait_until(
            lambda text=text: project.settings.guidelines.get("Protein", "") == text, page=settings_page
        )


def test_a_guideline_saved_in_another_tab_is_kept(settings_page, project):
    page = settings_page
    project.configure(guidelines={"Binding": "other tab"})
    save_guideline(page, 1, "this tab")
    wait_until(
        lambda: project.settings.guidelines == {"Binding": "other tab", "Protein": "this tab"}, page=page
    )
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

    project.configure(guidelines={"Protein": "newer"})
    save_guideline(page, 1, "conflicting")
    expect(page.get_by_text("Protein is now: newer")).to_be_visible()
    expect(page.get_by_label("Guideline 1", exact=True)).to_have_value("conflicting")
    assert project.settings.guidelines == {"Protein": "newer"}
    page.get_by_role("button", name="Save guidelines").click()
    wait_until(lambda: project.settings.guidelines == {"Protein": "conflicting"}, page=page)


def test_models_are_listed_by_role_and_every_choice_is_saved(settings_page, project):
    page = settings_page
    page.get_by_role("tab", name="Model").click()
    page.get_by_role("combobox", name="Tagger").click()
    expect(page.get_by_role("option")).to_have_text(["proteins"])
    page.keyboard.press("Escape")
    for model in ("graph", "generative"):
        choose_option(page, "Event model", model)
        page.get_by_role("button", name="Use this model").click()
        wait_until(lambda model=model: project.settings.model == model, page=page)
    page.get_by_role("combobox", name="Event model").fill("proteins")
    page.get_by_role("option", name="proteins").click()
    page.get_by_role("button", name="Use this model").click()
    expect(page.get_by_text("proteins is an entity tagger")).to_be_visible()
    assert project.settings.model == "generative"


def test_an_outdated_form_keeps_the_newer_model_and_schema(settings_page, project):
    page = settings_page
    project.configure(model="graph", schema=load_built_in_schema("ge13"))
    page.get_by_role("tab", name="Schema").click()
    choose_option(page, "Schema", "ge11")
    page.get_by_role("button", name="Change schema").click()
    expect(page.get_by_text("changed in another tab")).to_be_visible()
    page.get_by_role("tab", name="Model").click()
    page.get_by_role("button", name="Use this model").click()
    expect(page.get_by_role("combobox", name="Event model")).to_have_value("graph")
    assert (project.settings.model, project.schema) == ("graph", load_built_in_schema("ge13"))
