"""The Evaluate and Retrain pages of a project that uses a retrained model."""

import pytest
from driver import MODEL_LOAD_TIMEOUT_MS
from playwright.sync_api import expect
from tiny_models import build_corpus, complete_round, train_tiny_models

from eventnest.core.curation.importing import import_documents
from eventnest.train.retraining.rounds import RoundManager


@pytest.fixture(scope="module")
def tiny_models(tmp_path_factory):
    return train_tiny_models(tmp_path_factory.mktemp("tiny-models"))


@pytest.fixture
def manager(project, tiny_models):
    project.configure(model=tiny_models["first"], tagger=tiny_models["tagger"])
    import_documents(project, build_corpus(6), reviewed=True)
    return RoundManager(project)


def open_page(page, server, project, title):
    page.goto(f"{server.url}/{title.lower()}?project={project.id}")


def test_a_promoted_model_is_scored_on_held_out_text_under_its_name(page, server, project, manager):
    round_ = complete_round(project)
    manager.promote_round(round_)
    open_page(page, server, project, "Evaluate")
    page.get_by_role("button", name="Compare").click()
    summary = page.get_by_text("with their proteins given")
    expect(summary).to_contain_text(
        f"on {round_.result.held_out_count} document", timeout=MODEL_LOAD_TIMEOUT_MS
    )
    assert summary.inner_text().startswith("graph-1, ")
    expect(summary).to_contain_text(f"Left out {round_.result.training_count} documents")


def test_a_round_is_deleted_only_after_confirmation_and_never_if_reverting_needs_it(
    page, server, project, manager
):
    first_round = complete_round(project)
    manager.promote_round(first_round)
    complete_round(project)
    open_page(page, server, project, "Retrain")
    first_buttons, second_buttons = page.locator(".st-key-round-1"), page.locator(".st-key-round-2")
    second_buttons.get_by_role("button", name="Use the new model").dblclick(delay=300)
    expect(page.get_by_text("Round 2, in use")).to_be_visible()
    expect(page.get_by_text("The old model is graph-1.")).to_be_visible()

    page.get_by_text("Round 1", exact=True).click()
    first_buttons.get_by_role("button", name="Delete").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("going back from round 2 needs its models")
    page.keyboard.press("Escape")
    second_buttons.get_by_role("button", name="Go back to the old model").click()
    expect(page.get_by_text("Round 1, in use")).to_be_visible()

    second_buttons.get_by_role("button", name="Delete").click()
    expect(dialog).to_contain_text("cannot be undone")
    assert len(manager.list_rounds()) == 2
    dialog.get_by_role("button", name="Delete round 2").click()
    expect(second_buttons).to_have_count(0)
    assert [round_.number for round_ in manager.list_rounds()] == [1]
    assert project.settings.model == first_round.result.model
