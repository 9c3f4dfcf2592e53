"""The `settings` object of model.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self


@dataclass(frozen=True)
class EngineSettings:
    # Field name -> key in model.json. The keys are part of the file format.
    STORED_KEYS: ClassVar[Mapping[str, str]]

    @classmethod
    def deserialize(cls, stored: Mapping[str, Any]) -> Self:
        field_names = {key: name for name, key in cls.STORED_KEYS.items()}
        if unknown_keys := sorted(stored.keys() - field_names.keys()):
            raise ValueError(f"model.json has unknown settings: {', '.join(unknown_keys)}")
        return cls(**{field_names[key]: value for key, value in stored.items()})

    def serialize(self) -> dict[str, Any]:
        return {key: getattr(self, name) for name, key in self.STORED_KEYS.items()}
