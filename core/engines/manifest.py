"""The content of `model.json`, and its validation. Does not import PyTorch."""

import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pydantic
from pydantic import BaseModel, ConfigDict, Field, field_validator

from eventnest.core.atomic import write_atomically
from eventnest.core.engines.calibration import Calibration
from eventnest.core.engines.integrity import DamagedModelError, report_damage
from eventnest.core.engines.lookup import MODEL_FILE, resolve_model_reference
from eventnest.core.errors import ModelError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelMetadata:
    """The properties of a loaded model that do not depend on its engine."""

    name: str = "model"
    calibration: Calibration = field(default_factory=Calibration)
    # For each type, the maximum number of training examples in this model or in any of its bases.
    example_counts: Mapping[str, int] = field(default_factory=dict)
    # The identifiers of the training documents of this model and its bases; None if not recorded.
    trained_on: Sequence[str] | None = None
    # A reference to the entity tagger that is used unless the caller names one.
    default_tagger: str | None = None


class _StrictModel(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, serialize_by_alias=True)


class _StoredCalibration(_StrictModel):
    slope: float
    bias: float
    threshold: float


class _ValidatedSettings(_StrictModel):
    """The settings whose types are checked on reading. Each engine parses its own settings on loading."""

    members: list[str] = []
    weights: list[float] = []
    recall_bias: float = Field(0.0, alias="eagerness")


class ModelManifest(_StrictModel):
    """The content of `model.json`. The alias of a field, or else its name, is a stored key."""

    version: int
    engine: str
    name: str
    settings: dict[str, Any]
    calibration: _StoredCalibration
    example_counts: dict[str, int] = Field(alias="examples")
    # A stored reference, which can be relative to the model directory.
    default_tagger: str | None = Field(None, alias="tagger", min_length=1)
    # Release 0.1.0 stored neither of these, and an ensemble has no files to hash.
    checksums: dict[str, str] | None = None
    trained_on: list[str] | None = None

    @field_validator("settings")
    @classmethod
    def _validate_settings(cls, settings: dict[str, Any]) -> dict[str, Any]:
        _ValidatedSettings.model_validate(settings)
        return settings

    @classmethod
    def from_metadata(
        cls,
        metadata: ModelMetadata,
        engine: str,
        settings: dict[str, Any],
        checksums: dict[str, str] | None = None,
    ) -> ModelManifest:
        calibration = metadata.calibration
        return cls(
            version=FORMAT_VERSION,
            engine=engine,
            name=metadata.name,
            settings=settings,
            calibration=_StoredCalibration(
                slope=calibration.slope, bias=calibration.bias, threshold=calibration.threshold
            ),
            examples=dict(metadata.example_counts),
            tagger=metadata.default_tagger,
            checksums=checksums,
            trained_on=None if metadata.trained_on is None else list(metadata.trained_on),
        )

    @property
    def members(self) -> list[str]:
        """The stored references of an ensemble's members. Empty for any other engine."""
        return list(self.settings.get("members", ()))

    def build_metadata(self, directory: Path) -> ModelMetadata:
        """`directory` is where the manifest was read from, and is the base of a relative `tagger`."""
        return ModelMetadata(
            self.name,
            Calibration(self.calibration.slope, self.calibration.bias, self.calibration.threshold),
            self.example_counts,
            self.trained_on,
            self.default_tagger and resolve_model_reference(self.default_tagger, directory),
        )

    def serialize(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def save(self, directory: Path) -> None:
        write_atomically(directory / MODEL_FILE, f"{json.dumps(self.serialize(), indent=2)}\n".encode())


def parse_manifest(path: Path, engine_names: Container[str]) -> ModelManifest:
    """Raise `ModelError` unless `path` is a valid manifest in `FORMAT_VERSION` for one of `engine_names`."""
    with report_damage(path):
        content = path.read_bytes()
    remedy = "give a bundled model's name or a directory that `eventnest train` wrote"
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is damaged or is not an eventnest model ({error}); {remedy}") from None
    match fields:
        case {"version": int(), "engine": str(engine)} if engine in engine_names or "calibration" in fields:
            if fields["version"] != FORMAT_VERSION or engine not in engine_names:
                raise ModelError(
                    f"{path}: this release does not support version {fields['version']} of the engine "
                    f"{engine}; upgrade eventnest"
                )
        case _:
            raise ModelError(f"{path} is not an eventnest model; {remedy}")
    try:
        return ModelManifest.model_validate(fields)
    except pydantic.ValidationError as error:
        first_error = error.errors()[0]
        key = ".".join(map(str, first_error["loc"]))
        raise DamagedModelError(path, f"{key}: {first_error['msg']}") from None
