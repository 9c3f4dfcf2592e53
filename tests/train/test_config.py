"""Configuration fields are bound to the public flags and stored keys."""

import json
from dataclasses import replace

import pytest

from eventnest.app.cli.commands.train import command
from eventnest.core.engines.generative.engine import GenerativeSettings
from eventnest.core.engines.lookup import BUNDLED_MODELS_DIRECTORY
from eventnest.core.engines.tagger.network import TaggerSettings
from eventnest.train.config import CONFIG_CLASSES, PRESETS, PUBLIC_KEYS
from eventnest.train.workflows.overrides import build_config, get_continuation_preset


def test_each_field_has_the_flag_of_its_public_key():
    field_names = {
        name for config_class in CONFIG_CLASSES.values() for name in config_class.list_field_names()
    }
    assert field_names == PUBLIC_KEYS.keys()
    flags = {option.name: option.opts for option in command.params if option.name in field_names}
    assert flags == {name: [f"--{key.replace('_', '-')}"] for name, key in PUBLIC_KEYS.items()}


def test_equal_configurations_serialize_to_equal_json():
    integers = replace(PRESETS["generative"], epochs=2, curriculum_epochs=(0, 1, 0))
    floats = replace(PRESETS["generative"], epochs=2.0, curriculum_epochs=(0.0, 1.0, 0.0))
    assert json.dumps(integers.serialize()) == json.dumps(floats.serialize())


@pytest.mark.parametrize(
    ("model", "settings_class"), [("generative", GenerativeSettings), ("proteins", TaggerSettings)]
)
def test_engine_settings_keep_their_stored_keys(model, settings_class):
    stored = json.loads((BUNDLED_MODELS_DIRECTORY / model / "model.json").read_bytes())["settings"]
    assert list(settings_class.deserialize(stored).serialize().items()) == list(stored.items())


def test_a_continuation_preset_takes_the_engine_of_its_base_and_skips_the_curriculum():
    config = build_config("continue", {"base": "generative"})
    assert (config.engine_name, config.curriculum_epochs) == ("generative", (0, 0, 0))
    assert config.epochs == PRESETS["continue"].epochs
    assert list(map(get_continuation_preset, ("graph", "generative"))) == ["continue", "continue-t5"]
