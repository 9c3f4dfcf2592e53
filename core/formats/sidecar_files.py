"""The schema files and manifests that accompany the documents of a corpus."""

from functools import reduce
from operator import or_
from pathlib import PurePosixPath

from eventnest.core.documents.schema import Schema
from eventnest.core.formats import duee_schema, manifest, schema_conf
from eventnest.core.formats.input_files import InputFile, decode_text
from eventnest.core.formats.manifest import Manifest

# In order of preference: a DuEE export has both files, and annotation.conf is more detailed.
_SCHEMA_FILE_NAMES = (schema_conf.FILE_NAME, duee_schema.FILE_NAME)
SIDECAR_FILE_NAMES = (*_SCHEMA_FILE_NAMES, manifest.FILE_NAME)


class SidecarFiles:
    def __init__(self) -> None:
        self._files: dict[PurePosixPath, InputFile] = {}
        self._manifests: dict[PurePosixPath, Manifest] = {}

    def add_file(self, file: InputFile) -> None:
        self._files[file.path] = file

    def load_schema(self) -> Schema | None:
        """Return the union of the preferred schema file of each directory, or None if there is none."""
        schemas = [
            schema_conf.parse_schema(file.read_text(), str(path))
            for path, file in sorted(self._files.items())
            if path == self._find_schema_path(path.parent)
        ]
        return reduce(or_, schemas) if schemas else None

    def _find_schema_path(self, directory: PurePosixPath) -> PurePosixPath | None:
        paths = (directory / name for name in _SCHEMA_FILE_NAMES)
        return next((path for path in paths if path in self._files), None)

    def get_manifest(self, directory: PurePosixPath) -> Manifest:
        """Return the manifest of `directory`, which is empty if it has none."""
        if directory not in self._manifests:
            if file := self._files.get(directory / manifest.FILE_NAME):
                content = decode_text(file.read_bytes(), str(file.path))
                self._manifests[directory] = manifest.parse_manifest(content, str(file.path))
            else:
                self._manifests[directory] = Manifest()
        return self._manifests[directory]
