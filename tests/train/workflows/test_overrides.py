"""`train` rejects an option that would have no effect."""

import json

import pytest
from click.testing import CliRunner
from tiny_models import build_corpus
from tiny_networks import create_tiny_t5

import eventnest
from eventnest.app.cli.main import main


@pytest.fixture
def invoke_train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    eventnest.write(build_corpus(2), "gold")
    return lambda *options: CliRunner().invoke(main, ["train", "gold", "--epochs", "1", *options])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--preset graph --base {first} --form C", "--form"),
        ("--base {first} --job triggers --curriculum 1 1 1", "--curriculum"),
        ("--preset continue --base {first} --tagging 0", "--tagging"),
        ("--preset continue-t5 --frozen 2", "--frozen"),
        ("--preset proteins --base {tagger} --label-smoothing 0.1", "--label-smoothing"),
        ("--preset proteins --base {tagger} --hidden 64", "--hidden"),
        ("--preset proteins --base encoder --recurrent none --hidden 64", "--hidden"),
        ("--preset triggers --base {tagger}", "--preset triggers"),
        ("--preset proteins --base {first}", "--preset proteins"),
        ("--base {first} --extra-epochs 2", "--extra-epochs"),
    ],
)
def test_an_option_without_effect_is_rejected(invoke_train, tiny_models, tmp_path, options, expected):
    result = invoke_train(*options.format(**tiny_models).split(), "-o", "model")
    assert (result.exit_code, (tmp_path / "model").exists()) == (1, False)
    assert expected in result.stderr


def test_the_base_determines_the_engine_without_a_preset(invoke_train, tiny_models):
    assert invoke_train("--base", tiny_models["tagger"], "--hidden", "8", "-o", "model").exit_code == 0


def test_continued_training_keeps_the_form_of_its_base(invoke_train, tmp_path):
    options = [
        "--preset",
        "generative",
        "--base",
        create_tiny_t5(tmp_path / "t5"),
        "--curriculum",
        "0",
        "0",
        "0",
    ]
    assert invoke_train(*options, "--form", "A", "-o", "base").exit_code == 0
    assert invoke_train("--preset", "continue-t5", "--base", "base", "-o", "model").exit_code == 0
    assert json.loads((tmp_path / "model/model.json").read_text())["settings"]["form"] == "A"
