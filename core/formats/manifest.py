"""The file that marks documents as predictions, drafts or partly finished, which standoff cannot express."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from eventnest.core.atomic import write_atomically
from eventnest.core.documents.document import Span
from eventnest.core.errors import FormatError
from eventnest.core.formats import input_files

FILE_NAME = "eventnest-manifest.json"
VERSION = 1
# A draft that is copied without its manifest is still recognized by its name.
DRAFT_SUFFIX = ".draft"


class DocumentStatus(NamedTuple):
    """The fields of a `Document` that its files do not hold. `is_unannotated` applies to an .ann only."""

    name: str
    finished: tuple[Span, ...] | None = None
    predicted: bool = False
    is_unannotated: bool = False


class ExportOrigin(BaseModel):
    """The source of an export. The fields are empty if an earlier release wrote it.

    `last_action` is the time of the project's newest action, which identifies the exported state.
    """

    name: str = ""
    uuid: str = ""
    format: str = ""
    last_action: datetime | None = None


@dataclass
class Manifest:
    """`statuses` is keyed by file stem, or by name for records. `disputed` counts sentences from 1."""

    statuses: dict[str, DocumentStatus] = field(default_factory=dict)
    draft: bool = False
    disputed: dict[str, list[int]] = field(default_factory=dict)
    project: ExportOrigin | None = None


class _StoredManifest(BaseModel):
    version: int
    finished: dict[str, tuple[tuple[int, int], ...]]
    draft: bool = False
    disputed: dict[str, list[int]] = {}
    predicted: set[str] = set()
    unannotated: set[str] = set()
    names: dict[str, str] | None = None
    project: ExportOrigin | None = None


def format_manifest(manifest: Manifest) -> str:
    statuses = sorted(manifest.statuses.items())
    required_fields: dict[str, Any] = {
        "version": VERSION,
        "draft": manifest.draft,
        "finished": {stem: status.finished for stem, status in statuses if status.finished is not None},
        "names": {
            stem: status.name for stem, status in statuses if status.name != stem or status.finished is None
        },
    }
    optional_fields = {
        "predicted": [stem for stem, status in statuses if status.predicted],
        "unannotated": [stem for stem, status in statuses if status.is_unannotated],
        "disputed": manifest.disputed,
        "project": manifest.project and manifest.project.model_dump(mode="json", exclude_none=True),
    }
    fields = required_fields | {key: value for key, value in optional_fields.items() if value}
    return json.dumps(fields, ensure_ascii=False) + "\n"


def parse_manifest(content: str, file: str) -> Manifest:
    try:
        values = json.loads(content.removeprefix(input_files.BYTE_ORDER_MARK))
        if values["version"] != VERSION:
            raise FormatError(
                file, f"the manifest has version {values['version']!r}; upgrade eventnest to read it"
            )
        stored = _StoredManifest.model_validate(values)
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise FormatError(file, f"invalid manifest: {key} is missing or has the wrong type") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise FormatError(file, f"invalid manifest ({error!r})") from None
    names = stored.names or {}
    finished = {stem: tuple(map(Span._make, ranges)) for stem, ranges in stored.finished.items()}
    statuses = {
        stem: DocumentStatus(
            names.get(stem, stem), finished.get(stem), stem in stored.predicted, stem in stored.unannotated
        )
        for stem in (*finished, *names, *sorted(stored.predicted | stored.unannotated))
    }
    # Before manifests had `names`, only exports wrote them.
    project = ExportOrigin() if stored.names is None else stored.project
    return Manifest(statuses, stored.draft, stored.disputed, project)


def load_manifest(directory: Path) -> Manifest:
    """Return the manifest of `directory`, which is empty if it has none."""
    path = directory / FILE_NAME
    if not path.exists():
        return Manifest()
    return parse_manifest(input_files.decode_text(path.read_bytes(), str(path)), str(path))


def save_manifest(manifest: Manifest, directory: Path) -> None:
    """Write `manifest` to `directory`, or delete the file if `manifest` is empty."""
    if manifest.statuses or manifest.project:
        write_atomically(directory / FILE_NAME, format_manifest(manifest).encode())
    else:
        (directory / FILE_NAME).unlink(missing_ok=True)
