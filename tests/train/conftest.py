import pytest
from tiny_models import train_tiny_models


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    return train_tiny_models(tmp_path_factory.mktemp("tiny-models"))


@pytest.fixture
def tiny_project(project, tiny_models):
    project.configure(model=tiny_models["first"], tagger=tiny_models["tagger"])
    return project
