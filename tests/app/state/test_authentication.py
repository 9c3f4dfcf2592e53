"""Validation of the ID token's claims, and the mode in which a team's database is opened."""

import ast
import time

import pytest
import streamlit as st
from command_line import check_command
from sample_documents import ROOT
from streamlit.runtime.secrets import Secrets

from eventnest.app.server.mode import MODE_VARIABLE, VERIFICATION_SETTING
from eventnest.app.state import authentication
from eventnest.core.curation.access import (
    NotAdmittedError,
    Permission,
    SignInExpiredError,
    get_local_user,
    list_users,
    set_role,
)
from eventnest.core.store.database import Database

EMAIL = "lead@example.org"


@pytest.fixture
def database(tmp_path, monkeypatch):
    database = Database(tmp_path / "default.db")
    set_role(database, get_local_user(), EMAIL, True)
    monkeypatch.setenv(MODE_VARIABLE, "")
    yield database
    database.close()


@pytest.fixture
def authenticate(database, monkeypatch):
    monkeypatch.setenv(MODE_VARIABLE, "team")

    def authenticate_with_claims(settings=None, **claims):
        valid_claims = {"is_logged_in": True, "email": EMAIL, "email_verified": True, "exp": time.time() + 60}
        monkeypatch.setattr(
            st, "user", {name: value for name, value in (valid_claims | claims).items() if value is not None}
        )
        monkeypatch.setattr(Secrets, "_parse", lambda _: {"auth": settings or {}})
        return authentication.get_current_user()

    return authenticate_with_claims


@pytest.mark.parametrize(
    ("claims", "expected_message"),
    [
        ({"exp": 1}, "has expired"),
        ({"exp": None}, "has expired"),
        ({"email_verified": None}, VERIFICATION_SETTING),
        ({"email_verified": False}, "has not verified"),
        ({"email_verified": "false"}, "has not verified"),
        ({"email_verified": 0}, "has not verified"),
        ({"email": None}, "did not give"),
    ],
)
def test_an_expired_or_unverified_sign_in_is_rejected(authenticate, claims, expected_message):
    with pytest.raises(NotAdmittedError, match=expected_message):
        authenticate(**claims)


def test_the_verification_claim_can_be_made_optional(authenticate):
    settings = {VERIFICATION_SETTING: False}
    assert (
        authenticate(email_verified="true").name == authenticate(settings, email_verified=None).name == EMAIL
    )
    with pytest.raises(NotAdmittedError, match="has not verified"):
        authenticate(settings, email_verified=False)


def test_a_user_held_by_a_callback_expires(authenticate, database, monkeypatch):
    user = authenticate()
    user.require_permission(database, Permission.SERVER)
    monkeypatch.setattr(time, "time", lambda: user.expires_at)
    with pytest.raises(SignInExpiredError):
        set_role(database, user, "new@example.org", True)
    assert list(list_users(database)) == [EMAIL]


def test_every_fragment_and_dialog_is_guarded():
    decorators_by_function = {
        f"{path.name}:{node.name}": [ast.unparse(decorator) for decorator in node.decorator_list]
        for path in (ROOT / "app").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.FunctionDef)
    }
    fragments = {
        name: decorators
        for name, decorators in decorators_by_function.items()
        if decorators and decorators[0].startswith(("st.fragment", "st.dialog"))
    }
    assert fragments
    assert [
        name for name, decorators in fragments.items() if "authentication.guard_request" not in decorators
    ] == []


@pytest.mark.parametrize(
    ("options", "exit_code", "expected_message"),
    [
        ("", 1, "--team FILE to require sign-in, or with --solo"),
        ("--solo", 0, "started"),
        ("--solo --address 0.0.0.0", 1, "needs --team FILE"),
        ("--solo --demo", 2, "cannot be combined"),
    ],
)
def test_serving_a_team_database_requires_a_mode(database, monkeypatch, options, exit_code, expected_message):
    monkeypatch.setattr("streamlit.web.cli.main", lambda *_, **__: print("started"))
    result = check_command(f"serve {options}", exit_code)
    assert expected_message in result.output


@pytest.mark.parametrize("options", ["--curator invalid", "--remove unlisted@example.org"])
def test_a_failed_people_command_changes_nothing(database, options):
    check_command(f"people --curator new@example.org {options}", exit_code=1)
    assert list(list_users(database)) == [EMAIL]
