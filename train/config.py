"""The training configuration of each engine, and the presets. Does not import PyTorch."""

from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar

DEFAULT_TUNING_FRACTION = 0.06

# Field name -> public key. The key is the `eventnest train` flag, and also names the setting in model.json,
# the model card and the resume key, so it must not change when a field is renamed.
PUBLIC_KEYS = {
    "base": "base",
    "extra_epochs": "extra_epochs",
    "epochs": "epochs",
    "learning_rate": "learning_rate",
    "batch_size": "batch_size",
    "label_smoothing": "label_smoothing",
    "tuning_fraction": "tuning_share",
    "seed": "seed",
    "input_form": "form",
    "event_order": "order",
    "curriculum_epochs": "curriculum",
    "tagging_loss_weight": "tagging",
    "encoder_learning_rate_scale": "encoder_pace",
    "frozen_layer_count": "frozen",
    "pruned_width": "narrow",
    "tagging_task": "job",
    "recurrent_type": "recurrent",
    "hidden_size": "hidden",
}


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The settings that all engines share. An epoch count can be fractional, and 0 skips its stage.

    `base` is a pretrained network (hub name or directory) or an eventnest model. `extra_epochs` applies to
    the stage with the extra documents. `tuning_fraction` is the fraction of papers that is held out.
    """

    engine_name: ClassVar[str]
    # The preset that continues training a model of this engine on a project's corrections.
    continuation_preset: ClassVar[str] = "continue"

    base: str
    extra_epochs: float = 1
    epochs: float = 13
    learning_rate: float = 1e-3
    batch_size: int = 24
    tuning_fraction: float = DEFAULT_TUNING_FRACTION
    seed: int = 0

    @classmethod
    def list_field_names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    def serialize(self) -> dict[str, Any]:
        """Return the settings by public key. Equal configurations give equal JSON: 1 is written as 1.0."""
        values = asdict(self)
        for field in fields(self):
            if field.type is float:
                values[field.name] = float(values[field.name])
            elif isinstance(values[field.name], tuple | list):
                values[field.name] = tuple(map(float, values[field.name]))
        return {key: values[name] for name, key in PUBLIC_KEYS.items() if name in values}

    def convert_to[Config: TrainingConfig](self, config_class: type[Config]) -> Config:
        """Return a `config_class` with the values of the shared fields, and defaults for its other fields."""
        field_names = config_class.list_field_names()
        return config_class(**{name: value for name, value in asdict(self).items() if name in field_names})


@dataclass(frozen=True, kw_only=True)
class GenerativeConfig(TrainingConfig):
    """`curriculum_epochs` has the epochs of the proteins, triggers and substructures stages.

    `input_form` selects the entities that are marked in the input: none (A), all (B), or the event
    participants (C). `event_order` sorts the events of a target sequence by `position` or by `type`.
    """

    engine_name = "generative"
    continuation_preset = "continue-t5"

    base: str = "google-t5/t5-small"
    label_smoothing: float = 0.02
    input_form: str = "B"
    event_order: str = "position"
    curriculum_epochs: tuple[float, float, float] = (0.5, 1, 1.5)
    tagging_loss_weight: float = 0.5


@dataclass(frozen=True, kw_only=True)
class EncoderConfig(TrainingConfig):
    """The settings of the engines that fine-tune a pretrained encoder.

    The lowest `frozen_layer_count` layers are not trained. If `pruned_width` is not 0, the feed-forward
    layers are first pruned to that mean width.
    """

    base: str = "sentence-transformers/all-MiniLM-L12-v2"
    encoder_learning_rate_scale: float = 0.2
    frozen_layer_count: int = 0
    pruned_width: int = 0


@dataclass(frozen=True, kw_only=True)
class GraphConfig(EncoderConfig):
    engine_name = "graph"

    label_smoothing: float = 0.02


@dataclass(frozen=True, kw_only=True)
class TaggerConfig(EncoderConfig):
    """These fields set the architecture; `TaggerSettings` describes them."""

    engine_name = "tagger"

    tagging_task: str = "entities"
    recurrent_type: str = "lstm"
    hidden_size: int = 256


CONFIG_CLASSES: dict[str, type[TrainingConfig]] = {
    config_class.engine_name: config_class for config_class in (GenerativeConfig, GraphConfig, TaggerConfig)
}

DEFAULT_PRESET = "graph"
NO_CURRICULUM = (0, 0, 0)
# These presets continue from an eventnest model, and take their engine from it.
CONTINUATION_PRESETS: dict[str, TrainingConfig] = {
    "continue": GraphConfig(base="graph", epochs=14, learning_rate=8e-4, batch_size=8, frozen_layer_count=8),
    "continue-t5": GenerativeConfig(
        base="generative", curriculum_epochs=NO_CURRICULUM, epochs=10, learning_rate=3e-4, batch_size=8
    ),
    "new-domain": GraphConfig(base="graph", epochs=12, batch_size=8),
}
PRESETS: dict[str, TrainingConfig] = {
    "generative": GenerativeConfig(),
    "graph": GraphConfig(epochs=12, batch_size=16),
    "proteins": TaggerConfig(
        base="intfloat/e5-small-v2",
        epochs=2,
        learning_rate=1.5e-3,
        batch_size=8,
        encoder_learning_rate_scale=0.15,
    ),
    "triggers": TaggerConfig(epochs=8, batch_size=4, tagging_task="triggers"),
    "flat": TaggerConfig(
        base="google-bert/bert-base-chinese",
        epochs=3,
        learning_rate=2e-3,
        batch_size=8,
        encoder_learning_rate_scale=0.05,
        tagging_task="events",
    ),
    # Su, Li and Ji (2023).
    "published": GenerativeConfig(
        base="google-t5/t5-base",
        input_form="C",
        curriculum_epochs=(5, 5, 10),
        epochs=30,
        learning_rate=1e-4,
        batch_size=16,
        label_smoothing=0.1,
        tagging_loss_weight=0,
    ),
    # Han and Zhang, who do not report the encoder's learning rate.
    "published-flat": TaggerConfig(
        base="albert/albert-base-v2",
        epochs=10,
        batch_size=16,
        encoder_learning_rate_scale=0.03,
        tagging_task="events",
        hidden_size=1024,
    ),
    **CONTINUATION_PRESETS,
}
