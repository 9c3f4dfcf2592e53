"""A team's database on a server that was started without --team."""

from contextlib import closing

import pytest
from driver import CuratorDriver, Server
from playwright.sync_api import expect
from team_server import run_proxy

from eventnest.core.curation.access import get_local_user, set_role
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database


@pytest.fixture(scope="module")
def database_path(tmp_path_factory):
    with closing(Database(tmp_path_factory.mktemp("team") / "team.db")) as database:
        Project.create(database, "Secret project")
        set_role(database, get_local_user(), "lead@example.org", True)
    return database.path


@pytest.fixture(scope="module")
def server(database_path):
    with Server(database_path) as server:
        yield server


def test_streamlit_run_does_not_open_a_team_database_without_a_mode(page, server):
    page.goto(server.url)
    expect(page.get_by_text("the mode must be explicit")).to_be_visible()


def test_a_proxied_request_to_a_loopback_server_requires_sign_in(page, server):
    with run_proxy(server) as url:
        page.goto(url)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("Sign-in is not set up")).to_be_visible()


def test_each_demo_visitor_has_a_workspace_and_no_access_to_server_files(new_page, database_path):
    with Server(database_path, "--demo") as server:
        first, second = (CuratorDriver(new_page(), server) for _ in range(2))
        first.page.goto(server.url)
        first.wait_until_ready().press("Enter")
        first.wait_until_saved()
        first.page.reload()
        expect(first.page.locator(".progress")).to_contain_text("1 of")
        second.page.goto(first.page.url)
        expect(second.page.locator(".progress")).to_contain_text("0 of")
        expect(second.page.get_by_text("My project, saved in a throwaway workspace")).to_be_visible()
        expect(second.page.get_by_test_id("stTopNavLink").filter(has_text="Retrain")).to_have_count(0)
        second.navigate_to("Project")
        second.page.get_by_role("tab", name="Model").click()
        second.page.get_by_role("combobox", name="Event model").click()
        expect(second.page.get_by_role("option")).to_have_text(["ensemble", "generative", "graph"])
        expect(second.page.get_by_text("type the path of its directory")).to_have_count(0)
