"""A name of both a bundled model and a local model directory is ambiguous in user input only."""

import json

import pytest
from click.testing import CliRunner

import eventnest
from eventnest.app.cli.main import main
from eventnest.core.engines.lookup import BUNDLED_MODELS_DIRECTORY


@pytest.fixture(autouse=True)
def local_models(tmp_path, monkeypatch):
    """Create model directories that have the bundled names and cannot be loaded."""
    monkeypatch.chdir(tmp_path)
    manifest = json.loads((BUNDLED_MODELS_DIRECTORY / "graph/model.json").read_text())
    for name in ("graph", "ensemble", "proteins"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.json").write_text(json.dumps(manifest))
    (tmp_path / "a.txt").write_text("IL-4 induces phosphorylation of STAT6.")


@pytest.mark.parametrize(
    "arguments",
    [
        "extract --model graph",
        "extract --tagger proteins",
        "bulk --model graph",
        "train --base graph",
        "combine --model generative --model graph",
    ],
)
def test_an_ambiguous_option_is_refused(tmp_path, arguments):
    result = CliRunner().invoke(main, [*arguments.split(), "a.txt", "-o", "out"])
    assert result.exit_code != 0
    assert f"{arguments.split()[-1]} is ambiguous" in result.stderr
    assert not (tmp_path / "out").exists()


def test_load_requires_a_prefix_for_an_ambiguous_name():
    with pytest.raises(eventnest.EventnestError, match=r"\./graph .* bundled:graph"):
        eventnest.load("graph")
    with pytest.raises(eventnest.EventnestError, match=r"^graph/annotation\.conf"):
        eventnest.load("./graph")
    assert eventnest.load("bundled:graph").name == "graph"


def test_defaults_and_ensemble_members_are_the_bundled_models(tmp_path):
    assert CliRunner().invoke(main, ["extract", "a.txt", "-o", "out"]).exit_code == 0
    assert "Phosphorylation" in (tmp_path / "out/a.a2").read_text()
