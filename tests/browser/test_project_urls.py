"""Every URL and link names its project, and every page shows it."""

import re

import pytest
from driver import CuratorDriver
from playwright.sync_api import expect
from sample_documents import build_sample_document

from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project


def expect_project(page, project):
    expect(page.locator(".st-key-project-name")).to_contain_text(project.settings.name)
    expect(page).to_have_url(re.compile(rf"\?project={project.id}$"))


@pytest.fixture
def first_project(project):
    return Project.open(project.database, "First")


def test_back_returns_to_the_project_of_each_page(page, server, project, first_project):
    curator = CuratorDriver(page, server)
    page.goto(f"{server.url}/documents")
    expect_project(page, first_project)
    curator.navigate_to("Project")
    page.get_by_role("combobox", name="Open project").fill(project.settings.name)
    page.get_by_role("option", name=project.settings.name, exact=True).click()
    expect_project(page, project)
    page.go_back()
    expect_project(page, first_project)
    expect(page.get_by_role("combobox", name="Open project")).to_have_value("First")
    page.go_back()
    page.get_by_role("tab", name="Paste").click()
    expect_project(page, first_project)
    page.get_by_label("An abstract").fill("The cells were washed.")
    page.get_by_role("button", name="Find events").click()
    expect(page).to_have_url(re.compile(rf"/\?project={first_project.id}&document="))
    (document_id,) = first_project.list_documents()
    first_project.remove_document(document_id)
    assert project.list_documents() == {}


def test_a_link_opened_in_a_new_tab_keeps_the_project(page, server, project):
    page.goto(f"{server.url}/?project={project.id}")
    expect(page.get_by_role("link", name="Add documents")).to_have_attribute(
        "href", f"{server.url}/documents?project={project.id}"
    )
    link = page.get_by_test_id("stTopNavLink").filter(has_text="Documents")
    for click_options in ({"button": "middle"}, {"modifiers": ["Control"]}):
        with page.context.expect_page() as new_tab:
            link.click(**click_options)
        expect_project(new_tab.value, project)
        new_tab.value.close()


def test_the_sidebar_of_a_narrow_window_keeps_the_project(page, server, project):
    page.set_viewport_size({"width": 420, "height": 800})
    page.goto(f"{server.url}/queue?project={project.id}")
    expect_project(page, project)
    page.get_by_test_id("stExpandSidebarButton").click()
    link = page.get_by_test_id("stSidebarNavLink").filter(has_text="Explore")
    expect(link).to_have_attribute("href", f"{server.url}/explore?project={project.id}")
    link.click()
    expect(page.get_by_role("heading", name="Explore")).to_be_visible()
    expect(link).not_to_be_in_viewport()
    expect_project(page, project)


def test_a_row_opens_in_its_project_and_one_back_returns_to_the_list(page, server, project):
    (document_id,) = import_documents(project, [build_sample_document()]).new
    page.goto(f"{server.url}/queue?project={project.id}")
    CuratorDriver(page, server).navigate_to("Documents")
    page.locator("button.row").filter(has_text="0 of 2 sentences").click()
    CuratorDriver(page, server).wait_until_ready()
    expect(page).to_have_url(re.compile(rf"/\?project={project.id}&document={document_id}"))
    page.go_back()
    expect(page.get_by_role("heading", name="1 document")).to_be_visible()
    expect(page).to_have_url(re.compile(rf"/documents\?project={project.id}"))


@pytest.mark.parametrize("project_parameter", ["99999", "x"])
def test_an_unknown_project_is_not_replaced_by_another(page, server, first_project, project_parameter):
    page.goto(f"{server.url}/documents?project={project_parameter}")
    expect(page.get_by_text(f"there is no project with the ID '{project_parameter}'")).to_be_visible()
    expect(page.get_by_role("tab", name="Paste")).to_have_count(0)
    CuratorDriver(page, server).navigate_to("Project")
    expect_project(page, first_project)
