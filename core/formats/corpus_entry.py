"""One document of a corpus: its files, and the name and status that are known without parsing them."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from eventnest.core.documents.document import Document
from eventnest.core.errors import EventnestError, FormatError
from eventnest.core.formats import standoff
from eventnest.core.formats.input_files import InputFile, is_blank
from eventnest.core.formats.manifest import DRAFT_SUFFIX, DocumentStatus
from eventnest.core.formats.sidecar_files import SidecarFiles

_EVENT_LINE = re.compile(r"(?:^|[\r\n])\W*E\d")


class CorpusEntry:
    """Either standoff `files` by suffix, or a `record`: a parsed document, or the error of parsing it.

    `stem` is the path of the standoff files without a suffix, or the path of the record file.
    `conflicting_file` has the same path as one of `files`, but different content.
    """

    def __init__(
        self,
        stem: PurePosixPath,
        sidecar_files: SidecarFiles,
        *,
        record: Document | FormatError | None = None,
        is_reviewed: bool = False,
    ) -> None:
        self.stem, self.record = stem, record
        self._sidecar_files, self._is_reviewed = sidecar_files, is_reviewed
        self.files: dict[str, InputFile] = {}
        self.conflicting_file: InputFile | None = None

    def add_file(self, file: InputFile) -> None:
        existing_file = self.files.setdefault(file.path.suffix.lower(), file)
        if existing_file is not file and existing_file.read_bytes() != file.read_bytes():
            self.conflicting_file = file

    @property
    def is_text_only(self) -> bool:
        return self.files.keys() == {".txt"}

    @property
    def name(self) -> str:
        if isinstance(self.record, Document):
            return self.record.name
        with suppress(EventnestError):  # an invalid manifest is reported when the document is read
            if status := self.get_status():
                return status.name
        return self.stem.name

    def get_status(self) -> DocumentStatus | None:
        """Return the status from the manifest, or else the one that a draft's file name implies."""
        manifest = self._sidecar_files.get_manifest(self.stem.parent)
        if isinstance(self.record, Document):
            name, draft_infix = self.record.name, f"{DRAFT_SUFFIX}."
            has_draft_name = draft_infix in self.stem.name and draft_infix not in f"{name}."
            if manifest.project and (name in manifest.statuses or manifest.draft):
                return manifest.statuses.get(name)
            # The finished ranges in a record are more precise than the name of its file.
            return DocumentStatus(name, ()) if has_draft_name and self.record.finished is None else None
        name = self.stem.name
        # Exports without a project UUID never add the suffix, so there it is part of the document's name.
        has_draft_name = name.endswith(DRAFT_SUFFIX) and (not manifest.project or manifest.project.uuid != "")
        return manifest.statuses.get(name, DocumentStatus(name, ()) if has_draft_name else None)

    @property
    def is_annotated(self) -> bool:
        """The value that `Document.annotated` has when this entry is read."""
        if isinstance(self.record, Document):
            return self.record.annotated
        with suppress(EventnestError):  # the error is reported when the document is read
            if ".ann" in self.files:
                return self._is_brat_annotated()
        return ".a2" in self.files or ".ann" in self.files

    def _is_brat_annotated(self) -> bool:
        """brat requires an .ann for every text, so an empty one does not imply that it was annotated."""
        content, status = self.files[".ann"].read_text(), self.get_status()
        if self._is_reviewed:
            return True
        if status and status.is_unannotated:
            return bool(_EVENT_LINE.search(content))
        is_export = self._sidecar_files.get_manifest(self.stem.parent).project is not None
        return bool(status) or is_export or not is_blank(content)

    def read_layers(self, *suffixes: str) -> list[standoff.Layer]:
        """Read those of the annotation files with `suffixes` that exist."""
        files = ((suffix, self.files[suffix]) for suffix in suffixes if suffix in self.files)
        return [standoff.Layer(str(file.path), file.read_text(), suffix == ".a1") for suffix, file in files]
