"""Building a training configuration from a preset and the options that override it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from eventnest.core.engines.lookup import find_model_directory
from eventnest.core.engines.registry import read_model_manifest
from eventnest.core.errors import ValidationError
from eventnest.train.config import (
    CONFIG_CLASSES,
    CONTINUATION_PRESETS,
    DEFAULT_PRESET,
    NO_CURRICULUM,
    PRESETS,
    PUBLIC_KEYS,
    TrainingConfig,
)

# The architecture of a tagger is fixed once it is trained.
_TAGGER_ARCHITECTURE_FIELDS = ("tagging_task", "recurrent_type", "hidden_size")


def build_config(
    preset: str | None, overrides: Mapping[str, Any], *, has_extra: bool = False
) -> TrainingConfig:
    """Apply `overrides`, by field name, to `preset`. Raise `ValidationError` if either would be ignored."""
    config = PRESETS[preset or DEFAULT_PRESET]
    config = replace(config, base=overrides.get("base", config.base))
    if find_model_directory(config.base):
        config = _inherit_from_base(config, preset, overrides)
    if "extra_epochs" in overrides and not has_extra:
        raise ValidationError("--extra-epochs has no effect without --extra; remove it, or add --extra INPUT")
    _check_engine_options(config, overrides)
    config = replace(config, **overrides)
    if "hidden_size" in overrides and getattr(config, "recurrent_type", None) == "none":
        raise ValidationError("--hidden has no effect with --recurrent none; remove it")
    return config


def get_continuation_preset(base: str) -> str:
    """Return the name of the preset that continues training the eventnest model `base`."""
    return _read_base_manifest(base)[0].continuation_preset


def _read_base_manifest(base: str) -> tuple[type[TrainingConfig], dict[str, Any]]:
    """Return the configuration class of the model `base`, and its settings by field name."""
    manifest = read_model_manifest(base)
    if manifest.engine not in CONFIG_CLASSES:
        raise ValidationError(f"{base} is an ensemble; train its members, then combine them")
    settings = {name: manifest.settings[key] for name, key in PUBLIC_KEYS.items() if key in manifest.settings}
    return CONFIG_CLASSES[manifest.engine], settings


def _inherit_from_base(
    config: TrainingConfig, preset: str | None, overrides: Mapping[str, Any]
) -> TrainingConfig:
    """Convert `config` to the engine of its base model, and apply the settings that the base fixes."""
    config_class, base_settings = _read_base_manifest(config.base)
    is_fixed_preset = preset is not None and preset not in CONTINUATION_PRESETS
    if is_fixed_preset and not isinstance(config, config_class):
        raise ValidationError(
            f"--preset {preset} trains the {config.engine_name} engine, but --base {config.base} is a "
            f"{config_class.engine_name} model; choose another base, or --preset continue"
        )
    config = config.convert_to(config_class)
    inherited = {name: base_settings[name] for name in _TAGGER_ARCHITECTURE_FIELDS if name in base_settings}
    for name, value in inherited.items():
        is_requested = name in overrides or (is_fixed_preset and name == "tagging_task")
        if is_requested and overrides.get(name, getattr(config, name)) != value:
            option = f"{_format_flag(name)} {overrides[name]}" if name in overrides else f"--preset {preset}"
            raise ValidationError(
                f"{option} cannot change the tagger {config.base}, whose {PUBLIC_KEYS[name]} is {value}; "
                "remove it, or use an encoder as --base"
            )
    if "input_form" in base_settings and not is_fixed_preset:
        inherited["input_form"] = base_settings["input_form"]
    if preset in CONTINUATION_PRESETS and "curriculum_epochs" in config.list_field_names():
        inherited["curriculum_epochs"] = NO_CURRICULUM
    return replace(config, **inherited)


def _check_engine_options(config: TrainingConfig, overrides: Mapping[str, Any]) -> None:
    field_names = config.list_field_names()
    if unsupported := sorted(_format_flag(name) for name in overrides if name not in field_names):
        shared_names = TrainingConfig.list_field_names()
        supported = [_format_flag(name) for name in field_names if name not in shared_names]
        raise ValidationError(
            f"the {config.engine_name} engine does not support {', '.join(unsupported)}; "
            f"its options are {', '.join(supported)}. For another engine, change --preset or --base"
        )


def _format_flag(field_name: str) -> str:
    return f"--{PUBLIC_KEYS[field_name].replace('_', '-')}"
