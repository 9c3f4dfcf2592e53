"""A project's model must predict events, and its tagger must tag entities."""

import json
import os

import pytest

from eventnest.core.curation import model_cache
from eventnest.core.curation.project import Project
from eventnest.core.errors import ModelError


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "proteins"}, "proteins is an entity tagger.*ensemble, generative, graph"),
        ({"model": "graph", "tagger": "graph"}, "graph is not an entity tagger.*proteins"),
    ],
)
def test_a_model_in_the_wrong_role_is_refused(project, settings, message):
    original_settings = project.settings
    with pytest.raises(ModelError, match=message):
        project.configure(**settings)
    assert project.settings == original_settings


def test_a_project_is_not_created_with_a_tagger_as_its_model(project):
    with pytest.raises(ModelError, match="proteins is an entity tagger"):
        Project.create(project.database, "Other", model="proteins")
    assert list(Project.list_projects(project.database)) == ["Test"]


def test_a_stored_tagger_is_not_loaded_as_the_event_model(project):
    with project.database.begin_write() as transaction:
        transaction.projects.update_project(project.id, model="proteins")
    with pytest.raises(ModelError, match="proteins is an entity tagger"):
        model_cache.get_project_pipeline(project)


def test_a_rewritten_model_directory_is_loaded_again(tmp_path, monkeypatch):
    monkeypatch.setattr(model_cache, "load_pipeline", lambda model, tagger: object())
    manifest_path = tmp_path / "model.json"
    manifest_path.write_text(json.dumps({"version": 1, "engine": "graph"}))
    first_engine = model_cache.get_pipeline(str(tmp_path))
    assert model_cache.get_pipeline(str(tmp_path)) is first_engine
    os.utime(manifest_path, (1, 1))
    assert model_cache.get_pipeline(str(tmp_path)) is not first_engine
